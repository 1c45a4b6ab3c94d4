roster_unit_test(base_test SOURCES base_test.cpp LIBRARIES roster_base)
