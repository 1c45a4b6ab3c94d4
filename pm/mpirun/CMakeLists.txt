add_library(roster_mpirun STATIC
  describe.cpp
  ending.cpp
  fleet.cpp
  input.cpp
  inquiry.cpp
  job.cpp
  launcher.cpp
  outcome.cpp
  output/credit.cpp
  output/output.cpp
  output/pattern.cpp
  output/sink.cpp
  output/writer.cpp
  report.cpp
  spawn.cpp
  tree.cpp
  version.cpp)
target_link_libraries(roster_mpirun PUBLIC roster_cli roster_proxy roster_pmi_server
                                    PRIVATE nlohmann_json::nlohmann_json)
string(JOIN ", " libraries "hwloc ${hwloc_VERSION}" "libssh ${libssh_VERSION}"
  "libpmix ${pmix_VERSION}" "LZ4 ${lz4_VERSION}" "nettle ${nettle_VERSION}"
  "libibverbs ${ibverbs_VERSION}")
target_compile_definitions(roster_mpirun PRIVATE ROSTER_LIBRARIES="${libraries}")

add_executable(mpirun main.cpp)
target_link_libraries(mpirun PRIVATE roster_check roster_keep roster_mpirun)
add_dependencies(mpirun roster-examiner roster_ssh)
# Loading the shared libstdc++ would be a fifth of a small job's launch time. The old kind of run
# path also serves our libraries' own, which travel with the proxy to a host that lacks them.
target_link_options(mpirun PRIVATE -static-libstdc++ -static-libgcc -Wl,--disable-new-dtags)
# Or each of the three forked processes would look its symbols up again.
target_link_options(mpirun PRIVATE -Wl,-z,now)
set_target_properties(mpirun PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                        INSTALL_RPATH "$ORIGIN/../lib/roster")
# The linker's small writes leave the file in small pages of the cache, which slows each launch.
add_custom_command(TARGET mpirun POST_BUILD VERBATIM
  COMMAND cp --reflink=never $<TARGET_FILE:mpirun> mpirun.copy
  COMMAND mv mpirun.copy $<TARGET_FILE:mpirun>)
foreach(name mpiexec poe)
  add_custom_command(TARGET mpirun POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink mpirun $<TARGET_FILE_DIR:mpirun>/${name})
endforeach()
