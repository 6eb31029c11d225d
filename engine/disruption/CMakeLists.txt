nodesmith_library(disruption PUBLIC nodesmith::solver)
