"""`reproduce cad120`: the interaction models on segment features and on box tracks."""
