version: 1
extends: ascend950pr.yaml
name: Ascend 950DT

memory:
  hbm:
    size_bytes: 154618822656    # [documented]
    bandwidth_gb_per_s: 4000    # [documented] peak
    efficiency: 0.85            # [assumed]
