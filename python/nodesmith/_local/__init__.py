"""A throwaway Kubernetes cluster on loopback, for `nodesmith demo` and the cluster tests."""
