# Ascend 950PR, with 32 cube cores. ascend.yaml explains the origins in brackets, and the keys that both chips have.
# What this file leaves out is [assumed] to be as on Atlas A2.
version: 1
extends: ascend.yaml
name: Ascend 950PR
architecture: dav-3510

chip: {clock_mhz: 1650, cube_cores: 32, vector_cores: 64}    # [documented]

launch:
  start_ns: 200              # [measured] with completion_ns, 545
  cold_start_ns: 300         # [assumed]
  first_start_ns: 3421       # [fitted] one pass over HBM takes 4.2 us more than each further one
  completion_ns: 345         # [measured]
  block_dispatch_ns: 14.5    # [measured]

scalar:
  ub_read_cycles: 11    # [measured] a loop of two reads, an add and a write takes 30

sync:
  vector_barrier_cycles: 0    # [documented] vector functions run one at a time, so they need no barrier
  pair_cycles: 50    # [assumed] from a set in cross-core mode 4 until its wait sees it

memory:
  ub: {size_bytes: 253952, bank_groups: 8, bank_span_bytes: 256}    # [documented] the toolkit keeps 8 KiB more
  l0c: {size_bytes: 262144}    # [documented]
  bt: {size_bytes: 4096}       # [documented]
  fb: {size_bytes: 4096}       # [documented]
  l2:
    size_bytes: 134217728       # [documented]
    bandwidth_gb_per_s: 8800    # [documented] peak
    efficiency: 0.63            # [measured] hits sustain 5400
    request_overhead_bytes: 160 # [measured] and 4500 as ND to NZ
    write_cost: 0.5             # [fitted]
    read_latency_cycles: 215    # [assumed]
  hbm:
    size_bytes: 137438953472    # [documented]
    bandwidth_gb_per_s: 1760    # [documented] peak, taking 1.6 TB/s for TiB/s: 1640 and more is measured
    efficiency: 0.9216          # [fitted]
    write_cost: 1.421           # [fitted]
    latency_cycles: 631         # [fitted] a scalar load takes 450
    store_wait: 0.7721          # [fitted]
    saturation_sharpness: 1.25  # [fitted]
    partial_line_waste: 0       # [measured] short and misaligned rows cost HBM next to nothing
    partial_sector_bytes: 0     # [measured]
  saturation_sharpness: 2.377   # [fitted]

dma:
  min_cycles: 39                      # [measured]
  outstanding_requests: 267           # [fitted]
  outstanding_bytes: 65536            # [assumed] enough for the port's rate from HBM
  ragged_nd2nz_bytes_per_cycle: 64    # [assumed] the one measurement shows only that it is over 35
  partial_read_cycles: 0              # [assumed]
  nd_latency_cycles: 260              # [documented] more for an N-dimensional copy, in the vendor's cost model
  nd_efficiency: 0.65                 # [documented] the share of the path's rate that one reaches, there

paths:
  gm_to_ub: {bytes_per_cycle: 106}                                             # [documented]
  gm_to_l1: {bytes_per_cycle: 121}                                             # [documented]
  ub_to_gm: {bytes_per_cycle: 85}                                              # [documented]
  l0c_to_gm: {bytes_per_cycle: 85}                                             # [documented]
  l0c_to_l1: {bytes_per_cycle: 128, latency_cycles: 26}                        # [documented]
  l0c_to_ub: {bytes_per_cycle: 128, issue_cycles: 2, latency_cycles: 26}       # [documented] to each vector core
  ub_to_l1: {bytes_per_cycle: 128, issue_cycles: 2, latency_cycles: 30}        # [documented], the latency [assumed]
  l1_to_ub: {bytes_per_cycle: 128, issue_cycles: 2, latency_cycles: 30}        # [documented], the latency [assumed]
  l1_to_l0a: {bytes_per_cycle: 256, latency_cycles: 30}                        # [documented]
  l1_to_l0b: {bytes_per_cycle: 256, latency_cycles: 30}                        # [documented]
  l1_to_l0a_mx: {bytes_per_cycle: 32, issue_cycles: 0, latency_cycles: 30}     # [documented] the scales of MX
  l1_to_l0b_mx: {bytes_per_cycle: 32, issue_cycles: 0, latency_cycles: 30}     # [documented]

cube:
  cycles_per_step: {fp32: 8}    # [documented] 8-bit floats run as int8, and 4-bit ones as int4
  issue_cycles: 0               # [documented]

# The out-of-order unit. Unless marked, values are [documented]: rates by the reference, the rest by the vendor's cost model.
vector_function:
  call_cycles: 10            # [assumed] the scalar unit passes the arguments and queues the function
  head_cycles: 23            # before its first instruction starts
  drain_cycles: 12           # after its last completes
  completion_cycles: 4       # an instruction completes this long after its result can be used
  loop_start_cycles: 4       # from one loop's last dispatch to the next one's first
  software_loop_cycles: 6    # [assumed] a pass of a software loop starts this long after the last has started all its work
  dispatch_width: 5
  window: 58                 # instructions that wait for their operands or a port
  in_flight: 7               # on each port that computes
  physical_registers: 68
  free_cycles: 4             # a register is free this long after its last reader starts
  refill_cycles: 4           # from a free register or place in the window until its next instruction can start
  # An interval is of one port. `use` runs from an instruction's start until one that needs its result can start.
  ops:
    add: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 3, use_32bit: 3}    # [measured] Add, Sub and Adds of floats
    mul: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 4, use_32bit: 4}
    mul_add: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 6, use_32bit: 6}
    integer: {ports: 2, interval_16bit: 2, interval_32bit: 2, use_16bit: 4, use_32bit: 4}    # add, multiply, Abs, Neg
    logic: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 2, use_32bit: 2}    # also Max, Min, shifts, Select, Relu
    compare: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 4, use_32bit: 4}
    mask: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 3, use_32bit: 3}
    exp: {ports: 2, interval_16bit: 8, interval_32bit: 4, use_16bit: 18, use_32bit: 13}
    div: {ports: 2, interval_16bit: 8, interval_32bit: 4, use_16bit: 19, use_32bit: 14}    # also Sqrt
    ln: {ports: 2, interval_16bit: 8, interval_32bit: 4, use_16bit: 20, use_32bit: 15}
    cast: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 3, use_32bit: 3}    # among fp32, fp16 and bf16
    slow_cast: {ports: 2, interval_16bit: 2, interval_32bit: 2, use_16bit: 5, use_32bit: 5}    # the others, and Truncate
    duplicate: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 2, use_32bit: 2}
    masked_duplicate: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 8, use_32bit: 8}
    sum: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 21, use_32bit: 19}
    extreme: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 14, use_32bit: 13}
    block_reduce: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 11, use_32bit: 10}
    shuffle: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 8, use_32bit: 8}    # Interleave, Pack, their inverses
    squeeze: {ports: 1, interval_16bit: 5, interval_32bit: 5, use_16bit: 15, use_32bit: 15}
    permute: {ports: 1, interval_16bit: 4, interval_32bit: 4, use_16bit: 15, use_32bit: 15}    # use [assumed]
    histogram: {ports: 1, interval_16bit: 8, interval_32bit: 8, use_16bit: 15, use_32bit: 15}    # use [assumed]
    load: {ports: 2, interval_16bit: 1, interval_32bit: 1, use_16bit: 6, use_32bit: 6}
    wide_load: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 6, use_32bit: 6}    # of two registers
    irregular_load: {ports: 1, interval_16bit: 2, interval_32bit: 2, use_16bit: 10, use_32bit: 10}    # use [assumed]
    store: {ports: 1, interval_16bit: 1, interval_32bit: 1, use_16bit: 5, use_32bit: 5}
    irregular_store: {ports: 1, interval_16bit: 2, interval_32bit: 2, use_16bit: 9, use_32bit: 9}    # use [assumed]
