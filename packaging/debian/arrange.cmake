# CPack runs this on the staged installation, before it packs it.

# Without this program CPack would leave the libraries out of Depends, and still succeed.
find_program(shlibdeps dpkg-shlibdeps REQUIRED)
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/arrange ${CPACK_TEMPORARY_DIRECTORY}
                        ${CPACK_PACKAGE_VERSION} ${CPACK_PACKAGE_CONTACT}
                COMMAND_ERROR_IS_FATAL ANY)
