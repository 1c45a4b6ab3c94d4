add_library(mpi_kernels OBJECT kernels.cpp)
target_link_libraries(mpi_kernels PRIVATE roster_base)
# A fused multiply-add would round differently from hosts that lack it.
target_compile_options(mpi_kernels PRIVATE -fopenmp-simd -ffp-contract=off)

target_link_libraries(mpi_abi PRIVATE mpi_kernels)
target_sources(mpi_abi PRIVATE
  construct.cpp
  datatype.cpp
  external.cpp
  layout.cpp
  operation.cpp
  pack.cpp
  primitive.cpp)
