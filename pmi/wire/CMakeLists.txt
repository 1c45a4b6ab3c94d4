add_library(roster_pmi_wire STATIC command.cpp process_mapping.cpp)
target_link_libraries(roster_pmi_wire PUBLIC roster_base)
