add_library(roster_proxy STATIC
  environment.cpp
  gangway.cpp
  guardian.cpp
  input_feed.cpp
  log.cpp
  machine.cpp
  output_relay.cpp
  program.cpp
  proxy.cpp
  ranks.cpp)
target_link_libraries(roster_proxy PUBLIC roster_control roster_hang roster_hardware roster_wireup)
