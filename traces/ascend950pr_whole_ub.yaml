# For kernels that were built with the compiler's options that free the toolkit's 8 KiB of UB.
version: 1
extends: ascend950pr.yaml
memory:
  ub: {size_bytes: 262144}
