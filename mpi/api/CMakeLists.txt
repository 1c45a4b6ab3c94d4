# mpi/p2p and mpi/runtime add their own entry points.
target_sources(mpi_abi PRIVATE
  attributes.cpp
  collectives.cpp
  communicators.cpp
  describe.cpp
  errors.cpp
  fortran.cpp
  groups.cpp
  guard.cpp
  info.cpp
  operations.cpp
  packing.cpp
  topologies.cpp
  type_constructors.cpp
  type_queries.cpp)
