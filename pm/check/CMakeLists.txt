add_library(roster_check STATIC
  checkup.cpp
  examinations.cpp
  placement.cpp
  reachability.cpp
  table.cpp
  unreached.cpp)
target_link_libraries(roster_check PUBLIC roster_mpirun)

# A program of its own, so that mpirun neither links nor loads the transports.
add_executable(roster-examiner
  examiner/adapters.cpp
  examiner/limits.cpp
  examiner/main.cpp
  examiner/network.cpp
  examiner/programs.cpp)
target_link_libraries(roster-examiner PRIVATE roster_proxy roster_transport)
target_link_options(roster-examiner PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(roster-examiner PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/roster)
