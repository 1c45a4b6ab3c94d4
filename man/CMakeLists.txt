find_program(SCDOC scdoc REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.scd)
foreach(source ${sources})
  cmake_path(GET source STEM LAST_ONLY page)
  string(REGEX MATCH "[0-9]$" section ${page})
  set(folder ${PROJECT_BINARY_DIR}/share/man/man${section})
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${page} DEPENDS ${source}
    COMMAND ${SCDOC} < ${source} > ${folder}/${page} VERBATIM)
  list(APPEND pages ${folder}/${page})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
