# npusim run --case examples/matmul.yaml --check
# npusim tune --case examples/matmul.yaml
version: 1
source: matmul.asc
entry: matmul_custom
blocks: 24
args:
  - {name: a, dtype: fp16, shape: [528, 400]}
  - {name: b, dtype: fp16, shape: [400, 720]}
  - {name: c, dtype: fp32, shape: [528, 720], output: true}
  - name: tiling
    struct: MatmulTiling
    fields: {m: 528, n: 720, k: 400, tileM: 128, tileN: 128, tileK: 64}
tune:
  tileM: [64, 128, 256]
  tileN: [64, 128, 256]
  tileK: [32, 64, 128]
