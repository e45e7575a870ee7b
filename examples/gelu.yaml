# npusim run --case examples/gelu.yaml --explain
version: 1
source: gelu.asc
entry: bias_gelu
blocks: 8
params: {rows: 384, columns: 8192}
args:
  - {name: x, dtype: fp16, shape: [rows, columns], range: [-4, 4]}
  - {name: bias, dtype: fp32, shape: [columns]}
  - {name: y, dtype: fp16, shape: [rows, columns], output: true}
  - {name: tiling, struct: GeluTiling, fields: {rows: rows, columns: columns, tile: 512}}
