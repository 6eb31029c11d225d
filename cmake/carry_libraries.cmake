# Run on installing. Copies every shared library that `binary` needs, other than the C and C++ runtimes, to
# `folder`, which its run path names. Each is copied under the name by which it is loaded, and with the
# licence that the system's package gives it.

cmake_policy(VERSION 3.22)

function(carry_debian_licence library licences)
  # Where /lib is a link to /usr/lib, dpkg knows a file under only one of its names.
  file(REAL_PATH ${library} real)
  string(REGEX REPLACE "^/usr" "*" pattern ${real})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^: ]+" package "${owner}")
  if(NOT EXISTS /usr/share/doc/${package}/copyright)
    return()
  endif()
  execute_process(COMMAND dpkg-query --show [[--showformat=${source:Package} ${source:Version}\n]] ${package}
                  OUTPUT_VARIABLE source)
  file(READ /usr/share/doc/${package}/copyright terms)
  file(WRITE ${licences}/${package}.txt "Built from the system's source package ${source}\n${terms}")
  string(REGEX MATCHALL "/usr/share/common-licenses/[-A-Za-z0-9.]*[A-Za-z0-9]" cited "${terms}")
  foreach(text IN LISTS cited)
    cmake_path(GET text FILENAME name)
    if(EXISTS ${text})
      file(COPY_FILE ${text} ${licences}/${name})
    endif()
  endforeach()
endfunction()

function(carry_rpm_licence library licences)
  execute_process(COMMAND rpm --query --licensefiles --file ${library} OUTPUT_VARIABLE listed ERROR_QUIET)
  string(REGEX MATCHALL "/usr/share/[^\n]+" texts "${listed}")
  cmake_path(GET library STEM name)
  file(COPY ${texts} DESTINATION ${licences}/${name})
endfunction()

file(GET_RUNTIME_DEPENDENCIES
     EXECUTABLES ${binary}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld[-.6]" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi)\\.")
cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
set(folder $ENV{DESTDIR}${folder})
file(MAKE_DIRECTORY ${folder})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${folder}/${name})
  if(EXISTS /var/lib/dpkg/status)
    carry_debian_licence(${library} ${folder}/licenses)
  else()
    carry_rpm_licence(${library} ${folder}/licenses)
  endif()
endforeach()
