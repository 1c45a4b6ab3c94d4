add_library(roster_hang STATIC board.cpp report.cpp)
target_link_libraries(roster_hang PUBLIC roster_base)
