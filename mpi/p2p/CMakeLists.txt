target_sources(mpi_abi PRIVATE
  buffered.cpp
  hang_report.cpp
  matching.cpp
  peers.cpp
  progress.cpp
  receiving.cpp
  request.cpp
  sending.cpp
  waiting.cpp)
