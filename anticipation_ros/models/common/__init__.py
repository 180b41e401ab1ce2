"""What all three models need."""
