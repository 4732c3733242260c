# The benchmarks, each beside its peers and its floor.
