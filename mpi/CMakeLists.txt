include(interface.cmake)

add_library(mpi_abi SHARED
  error.cpp
  handle.cpp)
set_target_properties(mpi_abi PROPERTIES SOVERSION 1)
target_link_libraries(mpi_abi PRIVATE roster_base)
# In a unity build, GCC takes the frames of coroutines for types that a header declares.
target_compile_options(mpi_abi PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_include_directories(mpi_abi INTERFACE ${PROJECT_BINARY_DIR}/include)

# The bodies that interface.cmake wrote, whose parameters go unused.
add_library(mpi_unsupported OBJECT ${CMAKE_CURRENT_BINARY_DIR}/unsupported.cpp)
target_link_libraries(mpi_unsupported PRIVATE roster_base)
target_compile_options(mpi_unsupported PRIVATE -Wno-unused-parameter)
target_link_libraries(mpi_abi PRIVATE mpi_unsupported)

# Every rank loads this library, and loading libstdc++.so would take longer than the rest of it.
set(link_inputs ${CMAKE_CURRENT_SOURCE_DIR}/exports.map ${CMAKE_CURRENT_BINARY_DIR}/profiling.ld)
set_target_properties(mpi_abi PROPERTIES LINK_DEPENDS "${link_inputs}")
target_link_libraries(mpi_abi PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/profiling.ld)
target_link_options(mpi_abi PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT ROSTER_SANITIZE)
  target_link_options(mpi_abi PRIVATE -static-libstdc++ LINKER:--no-undefined)
endif()

foreach(folder runtime p2p datatype comm coll api wrapper)
  add_subdirectory(${folder})
endforeach()
