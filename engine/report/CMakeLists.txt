nodesmith_library(report PUBLIC nodesmith::model PRIVATE nlohmann_json::nlohmann_json)
