nodesmith_library(simulation PUBLIC nodesmith::controller PRIVATE nodesmith::kube nlohmann_json::nlohmann_json)
