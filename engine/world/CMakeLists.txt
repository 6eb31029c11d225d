nodesmith_library(world PUBLIC nodesmith::manifests)
