roster_unit_test(grammar_test SOURCES grammar_test.cpp LIBRARIES roster_grammar taocpp::pegtl)
