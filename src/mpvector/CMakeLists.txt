mps_add_sources(
  functions.c
  members.c
  share.c
  vector.c
)
mps_add_host_kernels(kernels/functions.c)
