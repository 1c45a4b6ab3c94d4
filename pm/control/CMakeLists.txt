add_library(roster_control STATIC
  compression.cpp frame.cpp link.cpp messages.cpp spool.cpp subtree.cpp)
target_link_libraries(roster_control PUBLIC roster_bootstrap
                                     PRIVATE nlohmann_json::nlohmann_json lz4)
