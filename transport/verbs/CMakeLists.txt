target_sources(roster_transport PRIVATE
  bulk.cpp
  connector.cpp
  credit_desk.cpp
  datagrams.cpp
  library.cpp
  link.cpp
  nearness.cpp
  options.cpp
  ports.cpp
  rail.cpp
  receive_pool.cpp
  registrations.cpp
  rings.cpp
  sending.cpp
  unmap_watch.cpp
  verbs_transport.cpp
  wire.cpp
  work.cpp)
# Only the headers: libibverbs and hwloc are loaded when a job needs them.
target_include_directories(roster_transport SYSTEM
  PUBLIC ${ibverbs_INCLUDEDIR} PRIVATE ${hwloc_INCLUDE_DIRS})
target_link_libraries(roster_transport PRIVATE ${CMAKE_DL_LIBS})
