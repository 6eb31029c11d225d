"""Utilities that know nothing of Kubernetes: text, lengths of time, files, threads and pickles."""
