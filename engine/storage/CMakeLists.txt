nodesmith_library(storage PUBLIC nodesmith::loader nodesmith::disruption PRIVATE nodesmith::kube)
