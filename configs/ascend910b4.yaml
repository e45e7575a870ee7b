# Every value here is documented by the vendor, except the two bandwidths and L2's latency.
version: 1
extends: ascend.yaml
name: Ascend 910B4

# The vendor's platform file says 1500 MHz; its profiler, and real profiles, say 1650.
chip: {clock_mhz: 1650, cube_cores: 20, vector_cores: 40}
memory:
  # The documented peak is 4000 or 6300, by memory supplier, but the one board measured sustains over 6000.
  # The latency is that of the other parts, in nanoseconds.
  l2: {size_bytes: 100663296, bandwidth_gb_per_s: 7780, read_latency_cycles: 200}
  # The documented peak is 800 or 1250. At the efficiency of the other parts, this gives the 780 that one board streams.
  hbm: {size_bytes: 34359738368, bandwidth_gb_per_s: 942}
