# What talks to AWS, in the folders below. The sources beside this file need no account, and are in
# nodesmith::providers.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(nodesmith_aws STATIC ${sources})
add_library(nodesmith::aws ALIAS nodesmith_aws)
target_link_libraries(nodesmith_aws PUBLIC nodesmith::providers
                      PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto pugixml::pugixml tomlplusplus::tomlplusplus)
