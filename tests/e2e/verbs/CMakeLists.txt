add_executable(verbs_scenario scenario.c)
target_compile_definitions(verbs_scenario PRIVATE _GNU_SOURCE)
target_link_libraries(verbs_scenario PRIVATE mpi_abi)

roster_pytest(verbs_absent test_absent.py)
if(NOT ROSTER_SANITIZE)  # too slow under emulation
  roster_pytest(verbs_guest test_guest.py)
  # The longest suite starts first, or it would run alone at the end.
  set_tests_properties(verbs_guest PROPERTIES PROCESSORS 2 COST 100)
endif()
