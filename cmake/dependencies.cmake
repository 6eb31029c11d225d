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

find_package(nlohmann_json CONFIG QUIET)
if(NOT nlohmann_json_FOUND AND PYPI_JSON)
  # PyPI has the headers alone, with no CMake package.
  cmake_path(GET PYPI_JSON PARENT_PATH json_headers)
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${json_headers})
else()
  nodesmith_require(nlohmann_json nlohmann-json3-dev CONFIG)
endif()

# Only what talks to a cluster or a cloud needs libcurl. Without it, nodesmith::net is no target.
find_package(CURL 7.77 QUIET)
