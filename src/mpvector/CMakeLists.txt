mps_add_sources(
  vector.c
)
