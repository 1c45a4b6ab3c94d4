add_library(roster_mpirun STATIC
  end/leftover_report.cpp
  end/outcome.cpp
  end/report.cpp
  end/shutdown.cpp
  inspection.cpp
  io/credit.cpp
  io/input.cpp
  io/output.cpp
  io/pattern.cpp
  io/screen_modes.cpp
  io/sink.cpp
  io/terminal_relay.cpp
  io/user_terminal.cpp
  io/writer.cpp
  job.cpp
  launch/admission.cpp
  launch/describe.cpp
  launch/launcher.cpp
  launch/shares.cpp
  launch/spawn.cpp
  mpir/starter.cpp
  mpir/symbols.c
  proxies/proxy_set.cpp
  proxies/step_contacts.cpp
  proxies/tree.cpp
  stage/offer.cpp
  stage/progress.cpp
  stage/stage_in.cpp
  stage/stage_out.cpp
  stage/staging.cpp
  working_directory.cpp)
target_link_libraries(roster_mpirun PUBLIC roster_cli roster_proxy roster_queue roster_pmi_server roster_traffic
                                    PRIVATE nlohmann_json::nlohmann_json)

# Debuggers need MPIR's names and types. strip leaves the dynamic symbols.
set_source_files_properties(mpir/symbols.c PROPERTIES COMPILE_OPTIONS
  "-g2;-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.;-fdebug-prefix-map=${PROJECT_BINARY_DIR}=.")
target_link_options(roster_mpirun INTERFACE "LINKER:--export-dynamic-symbol=MPIR_*")
