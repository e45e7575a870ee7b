# A two-stage service: requests are batched for a projection on two devices, then normalised.
#   npusim flow examples/serving.yaml --sweep batch_size=1,4,16,64
version: 1
inputs:
  - {name: tokens, dtype: fp16, shape: [4096], rate_per_s: 100000, count: 20000, distribution: poisson, device: host}
nodes:
  - name: project
    kernel: matmul
    params: {n: 4096}
    replicas: 2
    inputs:
      - {from: tokens, count_batch: {batch_size: 16, timeout: 1}}
  - name: norm
    kernel: rmsnorm
    device: 2
    inputs: [project]
outputs: [norm]
