"""What a Problem is made from: sources of manifests, builders, requirements and edits."""
