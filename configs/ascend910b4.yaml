# Every value here is documented by the vendor.
version: 1
extends: ascend.yaml
name: Ascend 910B4

# The vendor's platform file says 1500 MHz; its profiler, and real profiles, say 1650.
chip: {clock_mhz: 1650, cube_cores: 20, vector_cores: 40}
memory:
  l2: {size_bytes: 100663296, bandwidth_gb_per_s: 6300}      # boards with another memory supplier have 6300
  hbm: {size_bytes: 34359738368, bandwidth_gb_per_s: 800}    # and 1250
