add_executable(ring ring.c)
target_link_libraries(ring PRIVATE mpi_abi)
set_target_properties(ring PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
