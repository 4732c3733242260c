# The library: one object library for the code compiled once, and one for each kernel variant.

function(mps_add_part name)
  add_library(${name} OBJECT)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C)
  target_compile_definitions(${name} PRIVATE ${built_targets} ${ARGN})
  # nvcc's diagnostic 128 is for loops that it cannot reach, such as those over a pack's other lanes.
  target_compile_options(${name} PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-fno-exceptions --diag-suppress=128>)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

set(targets ${MPS_WIDE_ISAS})
if(MPS_CUDA)
  list(APPEND targets cuda)
endif()
list(TRANSFORM targets TOUPPER OUTPUT_VARIABLE built_targets)
list(TRANSFORM built_targets PREPEND MPS_HAVE_)

mps_add_part(mps_core)
foreach(target baseline ${targets})
  foreach(scalar ${MPS_SCALARS})
    string(TOUPPER ${scalar} SCALAR)
    mps_add_part(mps_${scalar}_${target} MPS_SCALAR_${SCALAR} MPS_VARIANT_SUFFIX=${scalar}_${target})
    target_compile_options(mps_${scalar}_${target} PRIVATE ${MPS_FLAGS_${target}})
  endforeach()
endforeach()

add_subdirectory(exec)
add_subdirectory(mpvector)
add_subdirectory(crs)
add_subdirectory(io)
add_subdirectory(solve)
add_subdirectory(solve/direct)
add_subdirectory(solve/amg)
if(MPS_CUDA)
  add_subdirectory(cuda)
endif()

add_library(mpsparse SHARED ${objects})
add_library(mpsparse_static STATIC ${objects})
foreach(library mpsparse mpsparse_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE OpenMP::OpenMP_C Threads::Threads PUBLIC m)
  target_link_libraries(${library} PRIVATE $<TARGET_NAME_IF_EXISTS:mps_klu>)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME mpsparse
    LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(mpsparse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The shared library must load with no toolkit or C++ runtime, and export none of their symbols.
target_link_options(mpsparse PRIVATE LINKER:--no-undefined LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(MPS_CUDA)
  target_link_libraries(mpsparse PRIVATE CUDA::cudart_static -l:libstdc++.a)
  target_link_libraries(mpsparse_static PRIVATE CUDA::cudart_static stdc++)
endif()
