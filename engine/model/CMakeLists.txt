nodesmith_library(model)
