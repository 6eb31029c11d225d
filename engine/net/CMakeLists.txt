nodesmith_library(net PUBLIC nodesmith::model PRIVATE CURL::libcurl)
