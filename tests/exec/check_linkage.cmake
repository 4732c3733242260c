# Checks that LIBRARY exports only mps_ symbols, and loads without CUDA or a C++ runtime.

execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" symbols "${listing}")
list(FILTER symbols EXCLUDE REGEX "^mps_")
if(symbols OR NOT listing MATCHES "mps_context_create")
  message(FATAL_ERROR "Expected only mps_ symbols, but found: ${symbols}")
endif()

execute_process(COMMAND ${OBJDUMP} -p ${LIBRARY} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "NEEDED +lib(cu|nv|stdc\\+\\+|c\\+\\+)[^\n]*" unwanted "${headers}")
if(unwanted OR NOT headers MATCHES "NEEDED")
  message(FATAL_ERROR "Expected no CUDA or C++ library, but found: ${unwanted}")
endif()
