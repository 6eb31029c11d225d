nodesmith_library(verifier PUBLIC nodesmith::model)
