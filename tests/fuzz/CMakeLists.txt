# libFuzzer programs, which scripts/fuzz runs at length. CTest gives each a short, seeded run.

# Input is read by the code that is compiled once, so only that guides the search.
target_compile_options(mps_core PRIVATE $<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)

function(mps_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  add_executable(fuzz_${name} fuzz_${name}.c frame.c ${arg_SOURCES})
  target_link_libraries(fuzz_${name} PRIVATE mpsparse)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name} -seed=1 -runs=30000 -verbosity=0 ${arg_OPTIONS})
  set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz)
endfunction()

file(GLOB seeds CONFIGURE_DEPENDS seeds/*.mtx)
list(JOIN seeds , seeds)
mps_add_fuzzer(read OPTIONS -seed_inputs=${seeds} -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict)
mps_add_fuzzer(csr SOURCES constructors.c)
mps_add_fuzzer(triplets SOURCES constructors.c)
