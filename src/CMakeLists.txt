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
  target_link_libraries(${library} PUBLIC m)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME mpsparse
    LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(mpsparse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The static library's needs are plain flags, so that a user's project has no other package to find.
# glibc's libm brings libmvec with it.
set(libraries ${OpenMP_C_LIBRARIES})
if(MPS_SUITESPARSE)
  target_link_libraries(mpsparse PRIVATE mps_klu)
  list(APPEND libraries ${KLU_LIBRARY})
endif()
mps_link_flags(static_needs ${libraries})
list(APPEND static_needs -pthread -lm)
target_link_libraries(mpsparse PRIVATE OpenMP::OpenMP_C Threads::Threads)

# The shared library must load with no toolkit or C++ runtime, and export none of their symbols.
target_link_options(mpsparse PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(MPS_CUDA)
  target_link_libraries(mpsparse PRIVATE CUDA::cudart_static -l:libstdc++.a)
  get_target_property(cudart CUDA::cudart_static IMPORTED_LOCATION)
  mps_link_flags(cuda_runtime ${cudart})
  list(APPEND static_needs ${cuda_runtime} -lstdc++ -ldl -lrt)
endif()
target_link_libraries(mpsparse_static INTERFACE ${static_needs})

mps_install_library(mpsparse PRIVATE_FLAGS ${static_needs})
mps_install_library(mpsparse_static)

if(MPS_MPI)
  add_subdirectory(mpi)
endif()
