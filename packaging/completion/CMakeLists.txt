# Each shell's script is its own front, then words.sh, and a table made from mpirun's own.
add_executable(completion_table table.cpp)
target_link_libraries(completion_table PRIVATE roster_cli roster_bootstrap)
set_target_properties(completion_table PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(completion_script front script)
  cmake_path(GET script PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${script} DEPENDS completion_table ${front} words.sh
    COMMAND completion_table > ${front}.table
    COMMAND sed -e "/^# Both shells share/r ${CMAKE_CURRENT_SOURCE_DIR}/words.sh"
                -e "/^# Both shells share/r ${front}.table"
                ${CMAKE_CURRENT_SOURCE_DIR}/${front} > ${script}
    VERBATIM)
endfunction()

set(bash_folder ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
set(zsh_script ${PROJECT_BINARY_DIR}/share/zsh/site-functions/_mpirun)
completion_script(front.bash ${bash_folder}/mpirun)
completion_script(front.zsh ${zsh_script})
add_custom_target(completions ALL DEPENDS ${bash_folder}/mpirun ${zsh_script})

# bash-completion loads the file that has the command's name.
foreach(name mpiexec poe)
  file(CREATE_LINK mpirun ${bash_folder}/${name} SYMBOLIC)
endforeach()
