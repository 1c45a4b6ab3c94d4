foreach(folder wire server pmix client)
  add_subdirectory(${folder})
endforeach()
