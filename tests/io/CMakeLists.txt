add_library(test_files STATIC files.c)
target_link_libraries(test_files PUBLIC test_support)

foreach(name collection numbers read write)
  mps_add_test(${name} LIBRARIES test_files)
endforeach()
