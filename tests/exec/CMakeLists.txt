# Tests of src/exec.

# Steps are internal, so this test has a kernel text of its own and links the static library.
mps_add_test(step SOURCES step_kernel.c LIBRARIES mpsparse_static)
target_include_directories(test_exec_step PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(MPS_CUDA)
  target_sources(test_exec_step PRIVATE step_kernel_cuda.cu)
  target_compile_definitions(test_exec_step PRIVATE MPS_HAVE_CUDA)
endif()

mps_add_test(range KERNELS SOURCES host_only.c)
mps_add_test(labels KERNELS)
mps_add_test(reduce KERNELS)
mps_add_test(team KERNELS)
mps_add_test(context KERNELS)
mps_add_test(copy)
mps_add_test(memory)

add_test(NAME exec/linkage
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:mpsparse> -DNM=${CMAKE_NM}
          -DOBJDUMP=${CMAKE_OBJDUMP} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_linkage.cmake)
set_tests_properties(exec/linkage PROPERTIES LABELS host)
