nodesmith_library(loader PUBLIC nodesmith::providers PRIVATE nodesmith::kube)
