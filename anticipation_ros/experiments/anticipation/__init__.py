"""`reproduce forecasting`: the forecasters on Breakfast and 50Salads."""
