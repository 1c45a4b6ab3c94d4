function(roster_wrapper name compiler variable)
  configure_file(wrapper.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} @ONLY)
endfunction()

roster_wrapper(mpicc cc ROSTER_CC)
roster_wrapper(mpicxx c++ ROSTER_CXX)
file(CREATE_LINK mpicxx ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpic++ SYMBOLIC)

set(pkgconfig ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig)
configure_file(roster.pc.in ${pkgconfig}/roster.pc @ONLY)
# The names under which build systems ask for whichever MPI library there is.
foreach(name mpi mpi-c mpi-cxx)
  file(CREATE_LINK roster.pc ${pkgconfig}/${name}.pc SYMBOLIC)
endforeach()
