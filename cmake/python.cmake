# Finds Python, and the C++ packages that pip installed beside it as build requirements.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python 3.10 or later, with its headers, is missing. "
                      "On Debian or Ubuntu: apt-get install python3-dev")
endif()

# Sets `variable` to the folder of the named file of a Python distribution, or to nothing.
function(nodesmith_find_in_distribution variable distribution file_name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c [[
import importlib.metadata, sys
file = next(file for file in importlib.metadata.files(sys.argv[1]) if file.name == sys.argv[2])
print(file.locate().resolve().parent, end="")
]] ${distribution} ${file_name}
    OUTPUT_VARIABLE folder ERROR_QUIET)
  set(${variable} ${folder} PARENT_SCOPE)
endfunction()

nodesmith_find_in_distribution(PYPI_PYBIND11 pybind11 pybind11Config.cmake)
nodesmith_find_in_distribution(PYPI_TBB tbb-devel TBBConfig.cmake)
nodesmith_find_in_distribution(PYPI_EIGEN cmeel-eigen Eigen3Config.cmake)
nodesmith_find_in_distribution(PYPI_JSON nlohmann-json json.hpp)

find_package(pybind11 3 CONFIG QUIET HINTS ${PYPI_PYBIND11})
if(NOT pybind11_FOUND)
  message(FATAL_ERROR "pybind11 3 or later is missing: ${Python_EXECUTABLE} -m pip install pybind11")
endif()
