# To fuzz, build with Clang and -DROSTER_SANITIZE=fuzzer-no-link,address,undefined, and run
#   tests/bin/fuzz_NAME -dict=tests/fuzz/placement.dict -max_total_time=600 CORPUS tests/fuzz/seeds/NAME
# Any other build only replays the seeds.
add_library(fuzz_preview STATIC preview.cpp)
target_link_libraries(fuzz_preview PUBLIC roster_cli)

# roster_fuzz_target(NAME LIBRARIES...): NAME.cpp, with its seeds in seeds/NAME.
function(roster_fuzz_target name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE roster_base ${ARGN})
  if(ROSTER_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.cpp)
  endif()
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${seeds})
endfunction()

roster_fuzz_target(command_line fuzz_preview)
roster_fuzz_target(files fuzz_preview)
roster_fuzz_target(pmi roster_pmi_server)
