"""Many runs of one experiment, gathered in a data frame."""
