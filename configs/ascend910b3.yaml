# Every value here is documented by the vendor, except HBM's efficiency, which gives the 1552 GB/s that one board streams.
version: 1
extends: ascend.yaml
name: Ascend 910B3

chip: {clock_mhz: 1800, cube_cores: 20, vector_cores: 40}
memory:
  l2: {bandwidth_gb_per_s: 7780}
  hbm: {bandwidth_gb_per_s: 1750, efficiency: 0.887}    # boards with another memory supplier have 1300
