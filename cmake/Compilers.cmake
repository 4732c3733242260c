# Language standards, warnings and floating-point settings for all of the project's targets.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# ISO C emits no FMA without -ffp-contract. Never add -ffast-math: the contracts rest on NaN.
set(c_flags -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -ffp-contract=fast -fno-math-errno)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
if(MPS_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>
                      $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()

if(MPS_SANITIZE)
  set(sanitizers -fsanitize=address -fsanitize=undefined)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-fno-sanitize-recover=all>")
  # Forced inlining would copy the checks into each shape of a kernel, and compile 5 times slower.
  add_compile_definitions($<$<COMPILE_LANGUAGE:C>:always_inline=unused>)
  # The checks keep `omp simd` loops from being vectorised, which clang warns of.
  add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>)
  add_link_options(${sanitizers})
else() # clang leaves the sanitizers' runtime to the program
  string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,--no-undefined")
endif()

if(MPS_CUDA)
  # Cubins for Ampere, Ada and Hopper, and PTX that the driver compiles for every other GPU.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
