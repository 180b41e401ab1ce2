"""What joins the three models' training: which parts to train, and their cards."""
