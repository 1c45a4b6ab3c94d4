add_library(roster_transport STATIC
  copy.cpp
  distance.cpp
  secret.cpp
  shm/cross_memory.cpp
  shm/mailslot.cpp
  shm/segment.cpp
  shm/shm_transport.cpp
  tcp/address.cpp
  tcp/burst.cpp
  tcp/connection.cpp
  tcp/handshake.cpp
  tcp/switchboard.cpp
  tcp/tcp_transport.cpp)
target_link_libraries(roster_transport PUBLIC roster_base PRIVATE PkgConfig::nettle)
add_subdirectory(verbs)
