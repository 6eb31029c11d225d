"""What happens to a cluster over time: events, their CSV format, and generated load."""
