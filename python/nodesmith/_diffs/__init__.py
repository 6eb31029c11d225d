"""What changes between two sets of manifests."""
