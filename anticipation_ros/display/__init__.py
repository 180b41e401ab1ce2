"""What people see of a forecast: a picture, shapes for RViz, and a view for the terminal."""
