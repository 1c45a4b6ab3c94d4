add_library(roster_wireup STATIC
  environment.cpp
  local_port.cpp
  pmix_service.cpp
  silence.cpp
  wireup.cpp)
target_link_libraries(roster_wireup PUBLIC roster_async roster_pmi_server PRIVATE roster_pmix_bridge)
add_dependencies(roster_wireup roster-pmix)
