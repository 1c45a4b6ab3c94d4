add_executable(wireup_client wireup_client.c)
add_executable(bare_spawn bare_spawn.c)
add_executable(bare_messages bare_messages.c)
target_compile_definitions(bare_messages PRIVATE _GNU_SOURCE)
