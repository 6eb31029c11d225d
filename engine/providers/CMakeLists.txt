# The EC2 facts become one raw string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS aws/ec2_facts.txt)
file(READ aws/ec2_facts.txt ec2_facts)
file(CONFIGURE OUTPUT generated/ec2_facts.inc CONTENT "R\"facts(@ec2_facts@)facts\"\n" @ONLY)

nodesmith_library(providers PUBLIC nodesmith::world PRIVATE nlohmann_json::nlohmann_json
                  EXCEPT aws/account aws/api aws/classes aws/launch aws/live)
target_include_directories(nodesmith_providers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

if(NOT MISSING_FOR_AWS)
  add_subdirectory(aws)
endif()
