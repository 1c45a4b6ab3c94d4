foreach(folder topology map explain cli hang control wireup proxy keep mpirun)
  add_subdirectory(${folder})
endforeach()
