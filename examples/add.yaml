# npusim run --case examples/add.yaml --check
# npusim tune --case examples/add.yaml
version: 1
source: add.asc
entry: add_custom
blocks: 8
tiling_header: add_tiling.h
args:
  - {name: x, dtype: fp16, shape: [64, 8000]}
  - {name: y, dtype: fp16, shape: [64, 8000]}
  - {name: z, dtype: fp16, shape: [64, 8000], output: true}
  - {name: workspace, bytes: 0}
  - {name: tiling, struct: AddTiling, fields: {total: 512000, tile: 1024, buffers: 2}}
  - {name: alpha, dtype: fp32, value: 0.5}
tune:
  blocks: [8, 16, 32, 48]
  tile: [1024, 4096, 16384]
  buffers: [1, 2]
