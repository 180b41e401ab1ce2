"""The rclpy glue: parameters, topics and lifecycle."""
