function(roster_wrapper name compiler variable)
  configure_file(wrapper.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} @ONLY)
endfunction()

roster_wrapper(mpicc cc ROSTER_CC)
roster_wrapper(mpicxx c++ ROSTER_CXX)
