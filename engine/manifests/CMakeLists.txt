# The static library, so that a wheel needs no libyaml where it is installed.
find_path(YAML_INCLUDE_DIR yaml.h)
find_library(YAML_LIBRARY NAMES libyaml.a yaml)
if(NOT YAML_INCLUDE_DIR OR NOT YAML_LIBRARY)
  message(FATAL_ERROR "libyaml is missing. On Debian or Ubuntu: apt-get install libyaml-dev")
endif()

nodesmith_library(manifests PUBLIC nodesmith::model PRIVATE ${YAML_LIBRARY})
target_include_directories(nodesmith_manifests SYSTEM PRIVATE ${YAML_INCLUDE_DIR})
