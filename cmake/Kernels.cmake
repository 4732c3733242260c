# Functions that compile one source several times: for each scalar type, instruction set and device.

set(MPS_SCALARS f64 f32 c128 c64)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(MPS_WIDE_ISAS avx2 avx512 CACHE STRING "Instruction sets to build besides the baseline")
endif()
set(MPS_FLAGS_avx2 -mavx2 -mfma)
set(MPS_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)

# Adds sources that are compiled once to the library.
function(mps_add_sources)
  target_sources(mps_core PRIVATE ${ARGN})
endfunction()

# Adds kernel texts, compiled for each scalar type and host instruction set.
function(mps_add_host_kernels)
  foreach(isa baseline ${MPS_WIDE_ISAS})
    foreach(scalar ${MPS_SCALARS})
      target_sources(mps_${scalar}_${isa} PRIVATE ${ARGN})
    endforeach()
  endforeach()
endfunction()

# Adds .cu files, compiled for each scalar type.
function(mps_add_cuda_kernels)
  foreach(scalar ${MPS_SCALARS})
    target_sources(mps_${scalar}_cuda PRIVATE ${ARGN})
  endforeach()
endfunction()

# Makes an executable from C sources with user kernels, compiled by nvcc so that they run on both
# back ends. CMake gives a file one language, so each is reached through a generated .cu file.
function(mps_add_cuda_executable target)
  add_executable(${target})
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM stem)
    file(CONFIGURE OUTPUT ${stem}.cu CONTENT "#include \"${source}\"\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu)
  endforeach()
  target_link_libraries(${target} PRIVATE mpsparse)
endfunction()
