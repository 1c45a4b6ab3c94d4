add_library(roster_map STATIC
  binder.cpp
  binding_rules.cpp
  findings.cpp
  host.cpp
  host_table.cpp
  object_cycle.cpp
  phrases.cpp
  plan.cpp
  plan_file.cpp
  rank_maps.cpp
  rank_variables.cpp
  request.cpp
  slot_fill.cpp)
target_link_libraries(roster_map
  PUBLIC roster_grammar roster_topology
  PRIVATE roster_allocation nlohmann_json::nlohmann_json)
