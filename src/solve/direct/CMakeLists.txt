mps_add_sources(
  analysis.c
  draft.c
  elimination.c
  factors.c
  plan.c
  shape.c
  substitution.c
)
if(MPS_SUITESPARSE)
  mps_add_sources(pivoting_klu.c)
  target_link_libraries(mps_core PRIVATE mps_klu)
else()
  mps_add_sources(pivoting_absent.c)
endif()
mps_add_host_kernels(
  kernels/programs_host.c
)
