add_executable(message_scenario scenario.c)
target_compile_definitions(message_scenario PRIVATE _GNU_SOURCE)
target_link_libraries(message_scenario PRIVATE mpi_abi)
# The library is to find the program's counting sched_yield.
set_target_properties(message_scenario PROPERTIES ENABLE_EXPORTS ON)

roster_pytest(message_settings test_settings.py HOSTS 2)
roster_pytest(message_robustness test_robustness.py HOSTS 2)
roster_pytest(message_hangs test_hangs.py HOSTS 2)
