# npusim run --case examples/scale_rows.yaml --check
# npusim tune --case examples/scale_rows.yaml
# npusim tune --case examples/scale_rows.yaml --sweep rows=100,1000,10000
version: 1
operator: scale_rows
params: {rows: 4000, columns: 203}
inputs:
  - {name: x, dtype: fp32, shape: [rows, columns]}
attrs: {factor: 2.5}
tune:
  blocks: [24, 48]
  tileRows: [8, 16, 32, 56]
