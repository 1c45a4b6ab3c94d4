add_library(roster_keep STATIC keeper.cpp kept_host.cpp kept_proxy.cpp)
target_link_libraries(roster_keep PUBLIC roster_proxy)
