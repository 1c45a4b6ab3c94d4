add_library(roster_async STATIC crew.cpp loop.cpp process.cpp signals.cpp stream.cpp)
target_include_directories(roster_async SYSTEM PUBLIC ${ASIO_INCLUDE_DIR})
target_link_libraries(roster_async PUBLIC roster_base)
