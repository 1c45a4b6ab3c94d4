target_sources(mpi_abi PRIVATE
  attributes.cpp
  communicator.cpp
  create.cpp
  dimensions.cpp
  error_handler.cpp
  group.cpp
  hardware.cpp
  info.cpp
  topology.cpp)
