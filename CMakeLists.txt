cmake_minimum_required(VERSION 3.20...3.25)
project(Roster VERSION 0.3.0 LANGUAGES C CXX)

option(ROSTER_WERROR "Treat compiler warnings as errors" OFF)
set(ROSTER_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/test_tools.cmake)
option(ROSTER_TESTS "Build the tests and benchmarks" ${has_test_tools})

# The build tree is laid out like an installation, so it works in place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

foreach(folder base ipc grammar pmi bootstrap/allocation bootstrap pm transport mpi man examples
               packaging)
  add_subdirectory(${folder})
endforeach()

if(ROSTER_TESTS)
  if(NOT has_test_tools)
    message(FATAL_ERROR "The tests need ${test_tools}; scripts/test installs them")
  endif()
  enable_testing()
  add_subdirectory(tests)
endif()
