nodesmith_library(controller PUBLIC nodesmith::providers nodesmith::disruption EXCEPT program)
