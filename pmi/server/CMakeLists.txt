add_library(roster_pmi_server STATIC
  branch.cpp
  cache.cpp
  log.cpp
  messages.cpp
  names.cpp
  pmi1.cpp
  pmi2.cpp
  root.cpp
  session.cpp)
target_link_libraries(roster_pmi_server PUBLIC roster_pmi_wire)
