nodesmith_library(report PUBLIC nodesmith::disruption PRIVATE nlohmann_json::nlohmann_json)
