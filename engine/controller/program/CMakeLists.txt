nodesmith_program(nodesmith-controller bin "the controller"
                  MISSING ${MISSING_FOR_NETWORK} ${MISSING_FOR_CONTROLLER} ${MISSING_FOR_AWS}
                  LINK nodesmith::aws nodesmith::controller nodesmith::kube nodesmith::net
                       CLI11::CLI11 PkgConfig::HTTPLIB PkgConfig::PROMETHEUS)

execute_process(COMMAND git --git-dir=${PROJECT_SOURCE_DIR}/.git rev-parse --short HEAD
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(commit STREQUAL "")
  set(commit unknown)
endif()
# As Go and container images name it.
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 architecture ${architecture})
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS NODESMITH_VERSION="${PROJECT_VERSION}"
             NODESMITH_COMMIT="${commit}" NODESMITH_ARCHITECTURE="${architecture}")
# CLI11's templates are slow to optimise, and run once.
set_source_files_properties(flags.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
