# Finds a package, or stops with the name of the Debian package that has it.
macro(nodesmith_require package debian_package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} is missing. On Debian or Ubuntu: apt-get install ${debian_package}")
  endif()
endmacro()

# The paths are set only in a Python build, and count only where the system lacks the package.
nodesmith_require(TBB libtbb-dev CONFIG PATHS ${PYPI_TBB})
nodesmith_require(Eigen3 libeigen3-dev CONFIG PATHS ${PYPI_EIGEN})

# The static library, so that a wheel needs no libyaml where it is installed.
find_path(YAML_INCLUDE_DIR yaml.h)
find_library(YAML_LIBRARY NAMES libyaml.a yaml)
if(NOT YAML_INCLUDE_DIR OR NOT YAML_LIBRARY)
  message(FATAL_ERROR "libyaml is missing. On Debian or Ubuntu: apt-get install libyaml-dev")
endif()
add_library(yaml UNKNOWN IMPORTED)
set_target_properties(yaml PROPERTIES IMPORTED_LOCATION ${YAML_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${YAML_INCLUDE_DIR})

find_package(nlohmann_json CONFIG QUIET)
if(NOT nlohmann_json_FOUND AND PYPI_JSON)
  # PyPI has the headers alone, with no CMake package.
  cmake_path(GET PYPI_JSON PARENT_PATH json_headers)
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${json_headers})
else()
  nodesmith_require(nlohmann_json nlohmann-json3-dev CONFIG)
endif()

# Only the programs that talk to a cluster or a cloud need the rest. Each list gathers the Debian packages
# that are missing.
macro(nodesmith_note_missing list found debian_package)
  if(NOT ${found})
    list(APPEND ${list} ${debian_package})
  endif()
endmacro()

find_package(CURL 7.77 QUIET)
find_package(OpenSSL QUIET COMPONENTS Crypto)
nodesmith_note_missing(MISSING_FOR_NETWORK CURL_FOUND libcurl4-openssl-dev)
nodesmith_note_missing(MISSING_FOR_NETWORK OPENSSL_FOUND libssl-dev)

find_package(CLI11 2 CONFIG QUIET)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(HTTPLIB QUIET IMPORTED_TARGET cpp-httplib)
  pkg_check_modules(PROMETHEUS QUIET IMPORTED_TARGET prometheus-cpp-core)
endif()
nodesmith_note_missing(MISSING_FOR_CONTROLLER CLI11_FOUND libcli11-dev)
nodesmith_note_missing(MISSING_FOR_CONTROLLER PKG_CONFIG_FOUND pkg-config)
nodesmith_note_missing(MISSING_FOR_CONTROLLER HTTPLIB_FOUND libcpp-httplib-dev)
nodesmith_note_missing(MISSING_FOR_CONTROLLER PROMETHEUS_FOUND prometheus-cpp-dev)

find_package(pugixml CONFIG QUIET)
find_package(tomlplusplus CONFIG QUIET)
nodesmith_note_missing(MISSING_FOR_AWS pugixml_FOUND libpugixml-dev)
nodesmith_note_missing(MISSING_FOR_AWS tomlplusplus_FOUND libtomlplusplus-dev)
