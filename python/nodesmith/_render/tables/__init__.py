"""Results as pandas frames and as tables in a notebook."""
