mps_add_sources(
  functions.c
  share.c
  vector.c
)
mps_add_host_kernels(kernels/functions.c)
