# Run on installing. Copies every shared library that `extension` needs, other than the C and C++ runtimes,
# to the folder that its run path names. Each is copied once, under the name by which it is loaded.

file(GET_RUNTIME_DEPENDENCIES
     MODULES ${extension}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld[-.6]" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi)\\.")
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/nodesmith/lib)
file(MAKE_DIRECTORY ${folder})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${folder}/${name})
endforeach()
