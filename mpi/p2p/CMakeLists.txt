target_sources(mpi_abi PRIVATE
  buffered.cpp
  matching.cpp
  peers.cpp
  receiving.cpp
  request.cpp
  sending.cpp
  waiting.cpp
  ../api/buffered.cpp
  ../api/completion.cpp
  ../api/receive.cpp
  ../api/requests.cpp
  ../api/send.cpp
  ../api/status.cpp)
