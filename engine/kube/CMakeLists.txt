nodesmith_library(kube PUBLIC nodesmith::world PRIVATE nlohmann_json::nlohmann_json)
