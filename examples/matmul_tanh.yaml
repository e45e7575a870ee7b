# npusim run --case examples/matmul_tanh.yaml --check --trace trace.json
version: 1
source: matmul_tanh.asc
entry: matmul_tanh
blocks: 8
args:
  - {name: a, dtype: fp16, shape: [528, 400], range: [-0.3, 0.3]}
  - {name: b, dtype: fp16, shape: [400, 720]}
  - {name: y, dtype: fp16, shape: [528, 720], output: true}
  - {name: workspace, bytes: 1520640}  # the product, in fp32
  - name: tiling
    struct: MatmulTiling
    fields: {m: 528, n: 720, k: 400, tileM: 128, tileN: 128, tileK: 64}
tune:
  blocks: [8, 16, 24]
  tileM: [64, 128]
  tileN: [64, 128]
