add_library(roster_transport STATIC
  copy.cpp
  memcheck.cpp
  secret.cpp
  shm/block.cpp
  shm/bulk.cpp
  shm/channel_setup.cpp
  shm/cross_memory.cpp
  shm/doorbell.cpp
  shm/inbox.cpp
  shm/segment.cpp
  shm/shm_transport.cpp
  tcp/address.cpp
  tcp/connection.cpp
  tcp/connection_manager.cpp
  tcp/handshake.cpp
  tcp/liveness.cpp
  tcp/send_queue.cpp
  tcp/tcp_transport.cpp)
target_link_libraries(roster_transport PUBLIC roster_base PRIVATE PkgConfig::nettle)
add_subdirectory(verbs)
