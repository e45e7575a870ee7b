# npusim --config ascend950pr.yaml --case examples/softmax_950.yaml --check --explain
version: 1
source: softmax_950.asc
entry: softmax
blocks: 64
params: {rows: 2048, columns: 1000}
args:
  - {name: x, dtype: fp32, shape: [rows, columns]}
  - {name: y, dtype: fp32, shape: [rows, columns], output: true}
  - {name: row_count, dtype: uint32, value: rows}
  - {name: column_count, dtype: uint32, value: columns}
