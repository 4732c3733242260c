# find_package(mpsparse) gives mpsparse::mpsparse, the shared library, and mpsparse::static.
# Each of its COMPONENTS adds mpsparse::<component>.

foreach(_mpsparse_part mpsparse static ${mpsparse_FIND_COMPONENTS})
  set(_mpsparse_files "${CMAKE_CURRENT_LIST_DIR}/${_mpsparse_part}")
  set(mpsparse_${_mpsparse_part}_FOUND FALSE)
  if(EXISTS "${_mpsparse_files}-targets.cmake")
    include("${_mpsparse_files}-needs.cmake" OPTIONAL)
    include("${_mpsparse_files}-targets.cmake")
    set(mpsparse_${_mpsparse_part}_FOUND TRUE)
  elseif(mpsparse_FIND_REQUIRED_${_mpsparse_part})
    set(mpsparse_FOUND FALSE)
    set(mpsparse_NOT_FOUND_MESSAGE "It was built without the component ${_mpsparse_part}.")
  endif()
endforeach()
unset(_mpsparse_files)
