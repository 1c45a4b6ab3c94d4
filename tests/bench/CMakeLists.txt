add_executable(wireup_client wireup_client.c)
