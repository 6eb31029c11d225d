nodesmith_library(simulation PUBLIC nodesmith::controller PRIVATE nodesmith::kube nodesmith::report nlohmann_json::nlohmann_json)
