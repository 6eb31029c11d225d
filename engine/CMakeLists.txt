# The layers, from the bottom up. docs/architecture.md says what each is for.
nodesmith_layer(base)
nodesmith_layer(model ON base)
nodesmith_layer(document ON base USES yaml nlohmann_json::nlohmann_json)
nodesmith_layer(solver ON model USES TBB::tbb Eigen3::Eigen PRIVATE_SUBFOLDERS)
nodesmith_layer(verifier ON model)
nodesmith_layer(assignment ON solver verifier document)
nodesmith_layer(disruption ON solver)
nodesmith_layer(manifests ON model document)
nodesmith_layer(catalog ON manifests)
nodesmith_layer(loader ON catalog USES nlohmann_json::nlohmann_json)
nodesmith_layer(report ON disruption document)
nodesmith_layer(advice ON loader report)
nodesmith_layer(serialize ON loader disruption)
nodesmith_layer(cluster ON manifests USES nlohmann_json::nlohmann_json)
nodesmith_layer(providers/kwok ON cluster catalog)
nodesmith_layer(controller ON cluster catalog disruption)
nodesmith_layer(simulation ON controller providers/kwok report USES nlohmann_json::nlohmann_json)
if(NOT MISSING_FOR_NETWORK)
  nodesmith_layer(net ON base USES CURL::libcurl OpenSSL::Crypto)
  nodesmith_layer(kube ON cluster net USES nlohmann_json::nlohmann_json)
  if(NOT MISSING_FOR_AWS)
    nodesmith_layer(providers/aws ON cluster catalog net USES OpenSSL::Crypto pugixml::pugixml tomlplusplus::tomlplusplus)
    set(aws providers/aws)
  endif()
endif()

nodesmith_program(fetch lib/nodesmith "reading from a cluster or a cloud" MISSING ${MISSING_FOR_NETWORK} ON kube ${aws})
nodesmith_program(controller bin "the controller" MISSING ${MISSING_FOR_NETWORK} ${MISSING_FOR_CONTROLLER}
                  ON controller kube providers/kwok ${aws} USES CLI11::CLI11 PkgConfig::HTTPLIB PkgConfig::PROMETHEUS)
# Both programs work without AWS, and give this advice when they are asked for it.
if(MISSING_FOR_AWS)
  nodesmith_advise(advice AWS ${MISSING_FOR_AWS})
  set_property(TARGET nodesmith-fetch nodesmith-controller APPEND PROPERTY COMPILE_DEFINITIONS WITHOUT_AWS="${advice}")
  set_property(SOURCE programs/controller/aws_setup.cpp PROPERTY HEADER_FILE_ONLY ON)
endif()

# The clouds' tables and the definitions of operators' kinds each become one raw string literal.
file(GLOB tables RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} catalog/*/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables} manifests/custom/definitions.yaml)
file(READ manifests/custom/definitions.yaml definitions)
file(CONFIGURE OUTPUT include/manifests/definitions.inc CONTENT "R\"yaml(@definitions@)yaml\"\n" @ONLY)
foreach(table IN LISTS tables)
  file(READ ${table} rows)
  string(REGEX REPLACE "catalog/(.*)/(.*).txt" "\\1_\\2" name ${table})
  file(CONFIGURE OUTPUT include/catalog/${name}.inc CONTENT "R\"rows(@rows@)rows\"\n" @ONLY)
endforeach()
# So that the programs carry only the tables that they use.
target_compile_options(nodesmith_catalog PRIVATE -ffunction-sections -fdata-sections)
target_link_options(nodesmith_catalog INTERFACE LINKER:--gc-sections)

execute_process(COMMAND git --git-dir=${PROJECT_SOURCE_DIR}/.git rev-parse --short HEAD
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(commit STREQUAL "")
  set(commit unknown)
endif()
# As Go and container images name it.
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 architecture ${architecture})
set_property(SOURCE programs/controller/version.cpp programs/fetch/main.cpp PROPERTY COMPILE_DEFINITIONS
             NODESMITH_VERSION="${PROJECT_VERSION}")
set_property(SOURCE programs/controller/version.cpp APPEND PROPERTY COMPILE_DEFINITIONS
             NODESMITH_COMMIT="${commit}" NODESMITH_ARCHITECTURE="${architecture}")
# GCC stops inlining once a unit has grown by 40%, which in one so large is too early.
target_compile_options(nodesmith_solver PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
# These mostly wait for the network, and compile a third quicker so.
foreach(target nodesmith_aws nodesmith-controller nodesmith-fetch)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()
# CLI11's templates are slow to optimise, and run once.
set_source_files_properties(programs/controller/flags.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
