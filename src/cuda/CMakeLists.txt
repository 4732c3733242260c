mps_add_sources(
  backend.cu
  copy.cu
)
mps_add_cuda_kernels(
  transfer.cu
)
