add_executable(wireup_client wireup_client.c)
add_executable(bare_spawn bare_spawn.c)
