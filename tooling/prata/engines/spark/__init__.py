"""Silver in Spark."""
