add_library(roster_cli STATIC
  command_line.cpp
  files.cpp
  help.cpp
  options.cpp
  settings_json.cpp
  variables.cpp
  word_reader.cpp)
target_link_libraries(roster_cli PUBLIC roster_explain PRIVATE roster_allocation)
