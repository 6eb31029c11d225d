nodesmith_library(loader PUBLIC nodesmith::providers)
