# The manual's C snippets, word for word, as python/tests/test_docs.py checks.
mps_add_test(calls LIBRARIES test_files)
mps_add_test(kernels KERNELS)
target_compile_definitions(test_docs_calls PRIVATE $<$<BOOL:${MPS_SUITESPARSE}>:HAS_LU>)
