roster_unit_test(pmi_test SOURCES server_test.cpp wire_test.cpp LIBRARIES roster_pmi_server)
