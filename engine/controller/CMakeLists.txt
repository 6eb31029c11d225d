nodesmith_library(controller PUBLIC nodesmith::providers nodesmith::solver EXCEPT program)
