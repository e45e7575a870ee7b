# Ascend 910B1 (Atlas A2), and the base of every other config.
#
# Each value's origin is in brackets:
#   [documented] by the vendor      [measured] on silicon, for one instruction
#   [fitted] as docs/accuracy.md tells      [assumed] with nothing to check it against
# docs/timing-model.md has the rules that use them. Cycles are core clock cycles; a GB is 10^9 bytes.
version: 1
name: Ascend 910B1
architecture: dav-2201

chip:
  clock_mhz: 1850     # [documented]
  cube_cores: 24      # [documented]
  vector_cores: 48    # [documented]

launch:
  start_ns: 200            # [documented] from the launch until blocks can be dispatched
  cold_start_ns: 1000      # [fitted] more when L2 is empty, so that code and page tables come from HBM
  first_start_ns: 10485    # [fitted] more again for a whole program's first launch, or any after a flush of L2
  block_dispatch_ns: 24    # [fitted] blocks are handed to cores one at a time
  block_start_ns: 150      # [fitted] a core's set-up, and the first fetch of its code
  completion_ns: 400       # [measured] from the last block's end until the task is reported done

scalar:
  # One operation of the kernel's plain C++. The unit issues two a cycle, in order; a price includes the usual stall.
  op_cycles:
    alu: 0.5            # [documented] in the vendor's simulator
    multiply: 1         # [documented] there, half of its latency
    divide: 20          # [documented] there
    float: 1            # [fitted] arithmetic, comparison or conversion
    float_wait: 4       # [measured] more until its result can be used: a dependent multiply-add takes 5 or 6
    float_divide: 16    # [assumed] also a square root
    memory: 0.5         # [documented] issuing a load or store that may leave the stack
    branch: 1           # [documented] a forward one
    loop: 3             # [measured] a branch back: a loop of one multiply-add takes 6 cycles a pass
    call: 6             # [assumed] of a function that is not inlined, as a taken branch
    # What the vendor's own code does for a kernel.
    arguments: 390      # [documented] the first read of the launch's arguments misses
    pipe_setup: 200     # [fitted] constructing a TPipe
    buffer_setup: 30    # [fitted] each buffer of an InitBuffer
    queue_call: 22.91   # [fitted] AllocTensor, EnQue, DeQue or FreeTensor, without its flag
  # Packing one instruction's parameters and issuing it.
  sync_issue_cycles: 1         # [documented] a flag or a barrier
  transfer_issue_cycles: 4     # [fitted]
  cube_issue_cycles: 3         # [fitted]
  vector_issue_cycles: 5       # [measured] without setting the mask
  register_cycles: 1           # [documented] a write to a mask or mode register
  counter_mask_registers: 4    # [documented] writes that a count-form vector call adds
  ub_read_cycles: 13           # [measured] with the next: a loop of two reads, an add and a write takes 34,
  ub_write_cycles: 4           # [measured] and one that unpacks a byte that it reads into eight writes takes 68
  # The scalar unit's private write-back cache of GM.
  cache_size_bytes: 32768         # [documented] of a vector core
  cube_cache_size_bytes: 16384    # [documented]
  cache_ways: 4                   # [documented] in the vendor's simulator, like the rest of these
  cache_line_bytes: 64            # [documented]
  cache_hit_cycles: 6             # [documented]
  store_buffer_lines: 8           # [documented] stores that miss stall only once this many are waiting
  write_back_cycles: 29           # [documented] for each dirty line, at a flush or at the block's end

# Instructions that wait for a pipe. One full queue stalls the scalar unit, and so every pipe.
queue_depth:
  mte1: 32               # [documented]
  cube_core_dma: 32      # [assumed] MTE2 and MTE3, each
  vector_core_dma: 16    # [assumed]
  vector: 64             # [assumed]
  cube: 32               # [documented]
  fixpipe: 32            # [assumed]

sync:
  flag_cycles: 1            # [assumed] from a set until its wait sees it
  cross_core_cycles: 400    # [assumed] the same between cores
  vector_barrier_cycles: 4  # [measured] the vector pipe idles this long after a barrier has drained it

memory:
  ub:
    size_bytes: 196608        # [documented]
    bank_groups: 16           # [documented] consecutive 32 B blocks lie in consecutive groups
    bank_span_bytes: 65536    # [documented] the bank within a group changes this often
  l1: {size_bytes: 524288, bytes_per_cycle: 512}    # [documented] two banks in each of 8 groups, for loads and fills together
  l0a: {size_bytes: 65536}     # [documented]
  l0b: {size_bytes: 65536}     # [documented]
  l0c: {size_bytes: 131072}    # [documented]
  bt: {size_bytes: 1024}       # [documented] the bias table
  fb: {size_bytes: 2048}       # [documented] the fixpipe's scales
  l2:
    size_bytes: 201326592         # [documented]
    line_bytes: 512               # [documented]
    sector_bytes: 128             # [measured] the unit in which hits and misses are counted
    bandwidth_gb_per_s: 8000      # [documented] peak
    efficiency: 0.8               # [measured] the share of the peak that all cores together sustain: 6000
    write_cost: 0.8602            # [fitted] a written byte takes this many read bytes' time
    line_turn_cycles: 60          # [fitted] cores that ask for one line are served this far apart
    request_overhead_bytes: 220.6 # [fitted] each request also takes the time of this many bytes
    core_groups: 2                # [fitted] runs of neighbouring cores, each with an equal part of that rate
    read_latency_cycles: 218      # [measured]
    write_latency_cycles: 96      # [documented] in the vendor's simulator
  hbm:
    size_bytes: 68719476736       # [documented]
    bandwidth_gb_per_s: 1800      # [documented] peak; boards with another memory supplier have 1340
    efficiency: 0.828             # [measured] the share of the peak that reads sustain: 1490
    write_cost: 1.618             # [fitted] a written byte takes this many read bytes' time
    latency_cycles: 519           # [fitted] the mean, of a read that misses L2
    saturation_sharpness: 1.226   # [fitted] as below, for HBM
    store_wait: 0.6545            # [fitted] a store to new lines waits this share of what a miss would for a busy HBM
    partial_line_waste: 0.2646    # [fitted] reading part of a line also takes this share of the time for the rest
    partial_sector_bytes: 225.6   # [fitted] more for a piece that covers only part of a sector
  # How late the shared limit of L2 begins to bite: a transfer takes (own^s + shared^s)^(1/s).
  saturation_sharpness: 1.8     # [fitted]

dma:
  min_cycles: 21               # [measured] the shortest that a transfer to or from GM holds its pipe
  outstanding_requests: 89     # [fitted] of one engine; a request is at most one line
  outstanding_bytes: 41984     # [measured] one core streams 78 B a cycle from HBM
  nd2nz_request_bytes: 256     # [fitted] ND to NZ asks in smaller pieces, or in sectors if its rows are not aligned to that
  ragged_nd2nz_bytes_per_cycle: 29.5  # [fitted] of the sectors touched, if rows begin or end inside them
  partial_read_cycles: 2.076   # [fitted] more for each piece that covers only part of a sector
  partial_write_cycles: 51.2   # [fitted]
  atomic_cost: 2               # [assumed] an atomic store takes this many plain stores' L2 time

# A transfer holds its pipe for issue_cycles + bytes / bytes_per_cycle, and completes latency_cycles later.
# To and from GM, L2 and HBM may slow it further, and add their own latency.
paths:
  gm_to_ub: {bytes_per_cycle: 128, issue_cycles: 4, latency_cycles: 0}      # [documented]
  gm_to_l1: {bytes_per_cycle: 175, issue_cycles: 4, latency_cycles: 0}      # [measured]
  gm_to_l0a: {bytes_per_cycle: 149, issue_cycles: 4, latency_cycles: 0}     # [measured]
  gm_to_l0b: {bytes_per_cycle: 128, issue_cycles: 4, latency_cycles: 0}     # [measured]
  ub_to_gm: {bytes_per_cycle: 108, issue_cycles: 4, latency_cycles: 40}     # [documented], and the latency [measured]
  l1_to_gm: {bytes_per_cycle: 116, issue_cycles: 4, latency_cycles: 0}      # [documented]
  l0c_to_gm: {bytes_per_cycle: 81, issue_cycles: 9, latency_cycles: 0}      # [measured] in kernels; the peak is 118
  l0c_to_l1: {bytes_per_cycle: 128, issue_cycles: 2, latency_cycles: 20}    # [documented]
  l1_to_l0a: {bytes_per_cycle: 256, issue_cycles: 2, latency_cycles: 26}    # [measured]
  l1_to_l0b: {bytes_per_cycle: 128, issue_cycles: 2, latency_cycles: 26}    # [measured]
  l1_to_bt: {bytes_per_cycle: 32, issue_cycles: 0, latency_cycles: 20}      # [measured]
  l1_to_fb: {bytes_per_cycle: 32, issue_cycles: 15, latency_cycles: 5}      # [measured]
  ub_to_ub: {bytes_per_cycle: 256, issue_cycles: 0, latency_cycles: 12}     # [measured]

load3d:
  latency_cycles: 50            # [documented]
  max_cycles_per_fractal: 16    # [documented]

cube:
  # A step multiplies one pair of fractals. bf16 runs as fp16. [documented]
  cycles_per_step: {fp16: 1, int8: 1, int4: 1, fp32: 2, hf32: 1}
  issue_cycles: 2           # [measured] added to each Mmad
  # The latency grows from the first to the second with the depth k.
  min_latency_cycles: 21    # [measured]
  max_latency_cycles: 61    # [measured]

vector:
  min_cycles: 3    # [measured] the shortest that an instruction holds the pipe
  # Rates are [documented], or [measured] where the two differ. Latencies are from the vendor's cost model
  # [documented], except that of sort [measured], and those marked.
  ops:
    add: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 22}      # Add, Sub, Adds
    mul: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 23}      # also Axpy, FusedMulAdd, LeakyRelu
    max: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 20}      # also Min, Abs, Relu
    logic: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 17}    # And, Or, Not, shifts
    mul_add_dst: {repeat_cycles_16bit: 2, repeat_cycles_32bit: 2, latency_cycles: 23}    # [assumed] its latency
    div: {repeat_cycles_16bit: 4, repeat_cycles_32bit: 4, latency_cycles: 29}
    exp: {repeat_cycles_16bit: 4, repeat_cycles_32bit: 2, latency_cycles: 28}      # also Ln
    sqrt: {repeat_cycles_16bit: 4, repeat_cycles_32bit: 2, latency_cycles: 29}
    reciprocal: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 21}    # also Rsqrt
    cast: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 20}
    copy: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 13}     # also Brcb
    duplicate: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 17}
    compare: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 21}
    select: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 44}
    whole_sum: {repeat_cycles_16bit: 7, repeat_cycles_32bit: 3, latency_cycles: 32}
    whole_max: {repeat_cycles_16bit: 7, repeat_cycles_32bit: 7, latency_cycles: 20}     # also min
    block_reduce: {repeat_cycles_16bit: 7, repeat_cycles_32bit: 1, latency_cycles: 17}
    pair_sum: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 37}
    gather: {repeat_cycles_16bit: 24, repeat_cycles_32bit: 12, latency_cycles: 16}
    gather_mask: {repeat_cycles_16bit: 2, repeat_cycles_32bit: 2, latency_cycles: 14}
    transpose: {repeat_cycles_16bit: 1, repeat_cycles_32bit: 1, latency_cycles: 20}      # [assumed] its latency; a repeat is 256 B
    gather_blocks: {repeat_cycles_16bit: 3, repeat_cycles_32bit: 3, latency_cycles: 16}  # [assumed] its latency; Gatherb
    sort: {repeat_cycles_16bit: 16, repeat_cycles_32bit: 16, latency_cycles: 21}           # Sort32
    merge_sort: {repeat_cycles_16bit: 16, repeat_cycles_32bit: 16, latency_cycles: 21}   # [assumed] its latency; a repeat is 32 pairs
