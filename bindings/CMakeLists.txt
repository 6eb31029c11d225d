file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_engine MODULE NO_EXTRAS ${sources})
target_link_libraries(_engine PRIVATE nodesmith::advice nodesmith::assignment nodesmith::serialize nodesmith::simulation)
target_compile_definitions(_engine PRIVATE NODESMITH_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and pybind11's templates are slow to optimise.
target_compile_options(_engine PRIVATE $<$<CONFIG:Release>:-O1>)
# Keeps the statically linked libyaml apart from the one that PyYAML may load.
target_link_options(_engine PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_engine PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS _engine DESTINATION nodesmith)
nodesmith_carry_libraries(_engine nodesmith/lib)

# Intel's build of oneTBB has terms of its own, which must travel with it.
if(PYPI_TBB AND TBB_DIR STREQUAL PYPI_TBB)
  nodesmith_find_in_distribution(intel_terms tbb LICENSE.txt)
  nodesmith_find_in_distribution(intel_notices tbb third-party-programs.txt)
  foreach(folder nodesmith/lib ${PROGRAMS_lib/nodesmith})
    install(FILES ${intel_terms}/LICENSE.txt ${intel_notices}/third-party-programs.txt DESTINATION ${folder})
  endforeach()
endif()

# The build folder doubles as an installation that follows the Python sources: `python/` in it can be
# imported from, and `bin/nodesmith` runs that.
set(package ${PROJECT_BINARY_DIR}/python/nodesmith)
set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/nodesmith/*)
list(FILTER entries EXCLUDE REGEX "__pycache__$")
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/cmake/launcher.sh.in ${PROJECT_BINARY_DIR}/bin/nodesmith @ONLY)
