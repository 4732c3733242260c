# What `cmake --install` gives: headers, libraries, a CMake package and pkg-config files.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(MPS_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/mpsparse)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
write_basic_package_version_file(mpsparse-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/mpsparse-config.cmake ${PROJECT_BINARY_DIR}/mpsparse-config-version.cmake
        DESTINATION ${MPS_PACKAGE_DIR})

# Sets `flags` to the linker's flags for library files, naming no folder that it searches anyway.
function(mps_link_flags flags)
  set(result)
  foreach(file ${ARGN})
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET file STEM stem)
    if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND result -L${folder})
    endif()
    string(REGEX REPLACE "^lib" "-l" flag ${stem})
    list(APPEND result ${flag})
  endforeach()
  set(${flags} ${result} PARENT_SCOPE)
endfunction()

# mps_install_library(target [NEEDS package] [PRIVATE_FLAGS flag ...]) installs mpsparse_<name> as
# mpsparse::<name>, the component <name> of the package. NEEDS is a CMake package that its users
# need too. A shared library gets <target>.pc, with PRIVATE_FLAGS for static links.
function(mps_install_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NEEDS PRIVATE_FLAGS)
  string(REGEX REPLACE "^mpsparse_" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE mpsparse:: FILE ${name}-targets.cmake
          DESTINATION ${MPS_PACKAGE_DIR})
  if(arg_NEEDS)
    file(CONFIGURE OUTPUT ${name}-needs.cmake CONTENT "find_package(${arg_NEEDS} REQUIRED)\n")
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}-needs.cmake DESTINATION ${MPS_PACKAGE_DIR})
  endif()

  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "SHARED_LIBRARY")
    return()
  endif()
  if(NOT target STREQUAL "mpsparse")
    set(requires mpsparse)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  endif()
  # Paths are relative to the file, so that `--prefix` and a moved installation both work.
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
             BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE headers)
  list(JOIN arg_PRIVATE_FLAGS " " private_flags)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${target}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
