# In a wheel, the environment's own folders. `bin` and `lib` are siblings however it is installed.
if(SKBUILD)
  set(PROGRAMS_bin ${SKBUILD_SCRIPTS_DIR})
  set(PROGRAMS_lib/nodesmith ${SKBUILD_DATA_DIR}/lib/nodesmith)
else()
  set(PROGRAMS_bin bin)
  set(PROGRAMS_lib/nodesmith lib/nodesmith)
endif()

# nodesmith_carry_libraries(TARGET FOLDER): installing TARGET puts the libraries that it needs in FOLDER.
function(nodesmith_carry_libraries target folder)
  install(CODE "set(binary \"$<TARGET_FILE:${target}>\")\nset(folder \"${folder}\")" COMPONENT ${target})
  install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/carry_libraries.cmake COMPONENT ${target})
endfunction()

# nodesmith_advise(VARIABLE PURPOSE package...): warns that the packages are missing, and sets VARIABLE to the text.
function(nodesmith_advise variable purpose)
  list(JOIN ARGN " " packages)
  string(CONCAT advice "nodesmith was built without the libraries for ${purpose}. Install them, on Debian or "
                       "Ubuntu with `apt-get install ${packages}`, and then install nodesmith again")
  message(WARNING "${advice}.")
  set(${variable} "${advice}" PARENT_SCOPE)
endfunction()

# nodesmith_program(JOB bin|lib/nodesmith PURPOSE [MISSING package...] ON layer... [USES library...]): the program
# nodesmith-JOB, from programs/JOB. If packages are missing, it is one that only says so, and the rest still installs.
function(nodesmith_program job folder purpose)
  cmake_parse_arguments(ARG "" "" "MISSING;ON;USES" ${ARGN})
  set(name nodesmith-${job})
  if(ARG_MISSING)
    nodesmith_advise(advice "${purpose}" ${ARG_MISSING})
    add_executable(${name} ${PROJECT_SOURCE_DIR}/cmake/missing_program.cpp)
    target_compile_definitions(${name} PRIVATE ADVICE="${advice}"
                               STREAM=$<IF:$<STREQUAL:${folder},bin>,stderr,stdout>)
  else()
    add_executable(${name})
    nodesmith_sources(${name} programs/${job} ON ${ARG_ON} USES ${ARG_USES})
  endif()
  # Unlike the newer RUNPATH, an RPATH also serves the libraries' own needs.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  file(RELATIVE_PATH to_libraries /${folder} /lib/nodesmith)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}"
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${name} DESTINATION ${PROGRAMS_${folder}} COMPONENT ${name})
  nodesmith_carry_libraries(${name} ${PROGRAMS_lib/nodesmith})
endfunction()
