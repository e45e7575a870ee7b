# The timing of every built-in kernel. After a change that is meant: npusim regress traces/baseline.yaml --update
version: 1
tolerance_percent: 0

cases:
  - {name: matmul_compute, kernel: matmul, params: "m=4096,n=4096,k=4096"}
  - {name: matmul_hbm, kernel: matmul, dtype: bf16, params: "m=16,n=8192,k=8192,trans_b=1"}
  - {name: matmul_ragged_split_k, kernel: matmul, dtype: fp32, params: "m=100,n=333,k=5000", tiling: split_k=4}
  - {name: matmul_dequant, kernel: matmul, dtype: int8, params: "m=512,n=4096,k=1024,dequant=1,b_format=nz"}
  - {name: fa_prefill, kernel: fa, params: "heads=16,sq=2048,skv=2048,mask=causal"}
  - {name: fa_decode_hbm, kernel: fa, params: "batch=16,heads=32,kv_heads=8,sq=1,skv=2048,page_size=128"}
  - {name: fa_few_cores, kernel: fa, config: ascend910b2, l2: warm, params: "heads=1,sq=2048,skv=4096", tiling: split_kv=0}
  - {name: elementwise_hbm, kernel: elementwise, params: "op=add,shape=8192x8192"}
  - {name: elementwise_compute, kernel: elementwise, l2: warm, params: "op=sigmoid,shape=2048x2048"}
  - {name: load_hbm, kernel: load, params: "shape=4096x4095,dst=l1"}
  - {name: reduce_hbm, kernel: reduce, dtype: fp32, params: "op=sum,shape=4096x4096,axes=0"}
  - {name: reduce_compute, kernel: reduce, l2: warm, params: "op=max,shape=16384x100,axes=1"}
  - {name: softmax_hbm, kernel: softmax, dtype: fp32, config: ascend910b4, params: shape=4096x4096}
  - {name: softmax_compute, kernel: softmax, l2: warm, params: shape=2048x1000}
  - {name: rmsnorm_hbm, kernel: rmsnorm, dtype: fp32, params: shape=4096x4096}
  - {name: rmsnorm_compute, kernel: rmsnorm, dtype: bf16, l2: warm, params: shape=2048x4096}
  - {name: layernorm, kernel: layernorm, params: shape=2048x4096}
  - {name: move_split, kernel: move, params: "op=split,shape=2048x3000,axis=1"}
  - {name: transpose, kernel: transpose, params: "shape=2048x3000,perm=1+0"}
  - {name: cumsum_vector, kernel: cumsum, dtype: fp32, params: "shape=2048x2048,axis=0", tiling: strategy=vector}
  - {name: cumsum_cube, kernel: cumsum, dtype: fp16, params: "shape=256x16384,axis=1", tiling: strategy=cube}
  - {name: scatter_mean, kernel: scatter_mean}

# Written by npusim regress --update.
recorded:
  matmul_compute:
    cycles: 796038
    busy_cycles: {aic_cube: 704007, aic_fixpipe: 20800, aic_mte1: 501253, aic_mte2: 763875, aic_scalar: 162340}
    traffic_bytes: {gm_to_l1: 1610612736, hbm_read: 67108864, l0c_to_gm: 33554432, l1_to_l0a: 1073741824, l1_to_l0b: 536870912}
    tiling: l1_m=256,l1_n=128,l1_k=256,l1_kb=256,l0_k=64,l1_buffers=2,task_m=256,task_n=128,swizzle=3x1,split_k=1,preload=1,shuffle_k=1,unit_flag=1,blocks=24
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "641462d3"}
  matmul_hbm:
    cycles: 180379
    busy_cycles: {aic_cube: 17749, aic_fixpipe: 1454, aic_mte1: 50067, aic_mte2: 170018, aic_scalar: 23001, aiv_mte2: 740, aiv_mte3: 342, aiv_scalar: 1030, aiv_vector: 349}
    traffic_bytes: {gm_to_l1: 142606336, gm_to_ub: 1572864, hbm_read: 134479872, l0c_to_gm: 1572864, l1_to_l0a: 8388608, l1_to_l0b: 134217728, ub_to_gm: 262144}
    tiling: l1_m=16,l1_n=256,l1_k=256,l1_kb=256,l0_k=64,l1_buffers=2,task_m=16,task_n=256,swizzle=3x1,split_k=3,preload=1,shuffle_k=1,unit_flag=1,blocks=24
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "86a299bf"}
  matmul_ragged_split_k:
    cycles: 64395
    busy_cycles: {aic_cube: 8283, aic_fixpipe: 5022, aic_mte1: 6240, aic_mte2: 44909, aic_scalar: 4568, aiv_mte2: 483, aiv_mte3: 241, aiv_scalar: 951, aiv_vector: 197}
    traffic_bytes: {gm_to_l1: 19320000, gm_to_ub: 532800, hbm_read: 8660096, l0c_to_gm: 532800, l1_to_l0a: 6720000, l1_to_l0b: 13461504, ub_to_gm: 133200}
    tiling: l1_m=64,l1_n=112,l1_k=128,l1_kb=128,l0_k=64,l1_buffers=2,task_m=64,task_n=112,swizzle=3x1,split_k=4,preload=1,shuffle_k=1,unit_flag=1,blocks=24
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "a3bdec14"}
  matmul_dequant:
    cycles: 28188
    busy_cycles: {aic_cube: 11481, aic_fixpipe: 7250, aic_mte1: 9473, aic_mte2: 17053, aic_scalar: 11902, aiv_mte2: 6677, aiv_mte3: 2829, aiv_scalar: 5147, aiv_vector: 5328}
    traffic_bytes: {gm_to_l1: 29360128, gm_to_ub: 8732672, hbm_read: 4737024, l0c_to_gm: 8388608, l1_to_l0a: 16777216, l1_to_l0b: 12582912, ub_to_gm: 4194304}
    tiling: l1_m=176,l1_n=128,l1_k=256,l1_kb=256,l0_k=128,l1_buffers=2,task_m=176,task_n=128,swizzle=3x1,split_k=1,preload=1,shuffle_k=1,unit_flag=1,blocks=24
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "8fcf0c66"}
  fa_prefill:
    cycles: 244451
    busy_cycles: {aic_cube: 106635, aic_fixpipe: 172362, aic_mte1: 99694, aic_mte2: 172313, aic_scalar: 39010, aiv_mte2: 90450, aiv_mte3: 48650, aiv_scalar: 110392, aiv_vector: 146852}
    traffic_bytes: {gm_to_l1: 185729024, gm_to_ub: 175964160, hbm_read: 25165824, l0c_to_gm: 172228608, l1_to_l0a: 148504576, l1_to_l0b: 189792256, ub_to_gm: 85327872, ub_to_ub: 18407424}
    tiling: block_q=192,block_kv=1024,preload=3,chain=1,chunk=8192,split_kv=2,blocks=24
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "3641dac1"}
  fa_decode_hbm:
    cycles: 224763
    busy_cycles: {aic_cube: 21675, aic_fixpipe: 14190, aic_mte1: 57309, aic_mte2: 210069, aic_scalar: 48787, aiv_mte2: 10734, aiv_mte3: 5753, aiv_scalar: 22321, aiv_vector: 10602}
    traffic_bytes: {gm_to_l1: 136464384, gm_to_ub: 5330432, hbm_read: 134348800, l0c_to_gm: 5242880, l1_to_l0a: 16777216, l1_to_l0b: 134217728, ub_to_gm: 2313216, ub_to_ub: 322432}
    tiling: block_q=128,block_kv=512,preload=3,chain=1,chunk=8192,split_kv=2,blocks=24
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "4c310931"}
  fa_few_cores:
    cycles: 89187
    busy_cycles: {aic_cube: 35732, aic_fixpipe: 65265, aic_mte1: 30534, aic_mte2: 63533, aic_scalar: 13496, aiv_mte2: 31842, aiv_mte3: 13859, aiv_scalar: 20783, aiv_vector: 46038}
    traffic_bytes: {gm_to_l1: 50855936, gm_to_ub: 41943040, l0c_to_gm: 41943040, l1_to_l0a: 33554432, l1_to_l0b: 33554432, ub_to_gm: 17309696, ub_to_ub: 1105920}
    tiling: block_q=128,block_kv=512,preload=3,chain=1,chunk=8192,split_kv=0,blocks=16
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1800, config: "38abba28", problem: "5954c423"}
  elementwise_hbm:
    cycles: 471754
    busy_cycles: {aiv_mte2: 459712, aiv_mte3: 188533, aiv_scalar: 40912, aiv_vector: 12837}
    traffic_bytes: {gm_to_ub: 268435456, hbm_read: 268435456, hbm_write: 66092544, ub_to_gm: 134217728}
    tiling: blocks=48,tile=16128,buffers=2,l2_bypass=0,ub_skew=1
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "4aa70cea"}
  elementwise_compute:
    cycles: 20593
    busy_cycles: {aiv_mte2: 2707, aiv_mte3: 2464, aiv_scalar: 4559, aiv_vector: 15208}
    traffic_bytes: {gm_to_ub: 8388608, ub_to_gm: 8388608}
    tiling: blocks=48,tile=14592,buffers=2,l2_bypass=0,ub_skew=1
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "653fc3bc"}
  load_hbm:
    cycles: 75716
    busy_cycles: {aic_mte2: 70087, aic_scalar: 887}
    traffic_bytes: {gm_to_l1: 33546240, hbm_read: 33546240}
    tiling: blocks=24,tile_m=16,tile_n=2048,col_splits=1,l2_bypass=0,rotate=0
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "759f6987"}
  reduce_hbm:
    cycles: 89285
    busy_cycles: {aiv_mte2: 82685, aiv_mte3: 147, aiv_scalar: 29809, aiv_vector: 22441}
    traffic_bytes: {gm_to_ub: 67108864, hbm_read: 67108864, ub_to_gm: 16384, ub_to_ub: 16384}
    tiling: blocks=32,tile_a=128,tile_r=82,group_r=1
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "91cfe29d"}
  reduce_compute:
    cycles: 10837
    busy_cycles: {aiv_mte2: 2687, aiv_mte3: 639, aiv_scalar: 3856, aiv_vector: 5152}
    traffic_bytes: {gm_to_ub: 3276800, ub_to_gm: 32768}
    tiling: blocks=46,tile_a=121,tile_r=100,group_r=1
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "ec605dec"}
  softmax_hbm:
    cycles: 203012
    busy_cycles: {aiv_mte2: 185452, aiv_mte3: 142974, aiv_scalar: 81026, aiv_vector: 68306}
    traffic_bytes: {gm_to_ub: 67108864, hbm_read: 67108864, hbm_write: 15695872, ub_to_gm: 67108864}
    tiling: blocks=40,tile_a=2,tile_r=4096,buffers=2
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1650, config: "c8804aea", problem: "095462d6"}
  softmax_compute:
    cycles: 20701
    busy_cycles: {aiv_mte2: 1606, aiv_mte3: 4690, aiv_scalar: 16021, aiv_vector: 10938}
    traffic_bytes: {gm_to_ub: 4096000, ub_to_gm: 4096000}
    tiling: blocks=47,tile_a=11,tile_r=1000,buffers=2
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "d55cac6b"}
  rmsnorm_hbm:
    cycles: 90402
    busy_cycles: {aiv_mte2: 82692, aiv_mte3: 63222, aiv_scalar: 58370, aiv_vector: 43179}
    traffic_bytes: {gm_to_ub: 67895296, hbm_read: 67125248, ub_to_gm: 67108864, ub_to_ub: 786432}
    tiling: blocks=48,tile_a=2,tile_r=4096,buffers=2
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "df645264"}
  rmsnorm_compute:
    cycles: 36740
    busy_cycles: {aiv_mte2: 8094, aiv_mte3: 6379, aiv_scalar: 32739, aiv_vector: 26793}
    traffic_bytes: {gm_to_ub: 17162240, ub_to_gm: 16777216}
    tiling: blocks=47,tile_a=2,tile_r=4096,buffers=2
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "c92a3518"}
  transpose:
    cycles: 42907
    busy_cycles: {aiv_mte2: 35271, aiv_mte3: 7289, aiv_scalar: 10802, aiv_vector: 2236}
    traffic_bytes: {gm_to_ub: 12288000, hbm_read: 12288000, ub_to_gm: 12288000}
    tiling: blocks=48,method=matrix,tile_in=128,tile_out=128,buffers=2
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "ed567be6"}
  cumsum_vector:
    cycles: 35359
    busy_cycles: {aiv_mte2: 21007, aiv_mte3: 9188, aiv_scalar: 30250, aiv_vector: 19168}
    traffic_bytes: {gm_to_ub: 16777216, hbm_read: 16777216, ub_to_gm: 16777216, ub_to_ub: 131072}
    tiling: strategy=vector,lanes=columns,tile_m=1,tile_r=128,tile_n=64,split_r=1,buffers=3,blocks=32
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "2b25620a"}
  cumsum_cube:
    cycles: 99903
    busy_cycles: {aic_cube: 7718, aic_fixpipe: 84662, aic_mte1: 10236, aic_mte2: 16620, aic_scalar: 5084, aiv_mte2: 6368, aiv_mte3: 4003, aiv_scalar: 22441, aiv_vector: 12762}
    traffic_bytes: {gm_to_l1: 9199616, gm_to_ub: 18874368, hbm_read: 8425472, l0c_to_gm: 18874368, l1_to_l0a: 8388608, l1_to_l0b: 18874368, ub_to_gm: 8388608, ub_to_ub: 40960}
    tiling: strategy=cube,lanes=segments,tile_m=64,tile_r=128,tile_n=1,split_r=1,buffers=3,blocks=22
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "6896e4be"}
  scatter_mean:
    cycles: 350554
    busy_cycles: {aiv_mte2: 199899, aiv_mte3: 115067, aiv_scalar: 64194, aiv_vector: 2175}
    traffic_bytes: {gm_to_ub: 10526208, hbm_read: 10526208, ub_to_gm: 10509824}
    tiling: blocks=48,taskEachLine=342,ubIndicesNum=342,ubTailNum=128,outLineEachBacth=0,headNumEachTask=0,divBlocks=48,divTaskEachLine=86,ubCountNum=86,divUbTailNum=128
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "3dfff257"}
  layernorm:
    cycles: 52219
    busy_cycles: {aiv_mte2: 15511, aiv_mte3: 7484, aiv_scalar: 45807, aiv_vector: 40429}
    traffic_bytes: {gm_to_ub: 17547264, hbm_read: 16793600, ub_to_gm: 16777216}
    tiling: blocks=47,tile_a=2,tile_r=4096,buffers=2
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "90bf0911"}
  move_split:
    cycles: 25347
    busy_cycles: {aiv_mte2: 16339, aiv_mte3: 16529, aiv_scalar: 2472}
    traffic_bytes: {gm_to_ub: 12288000, hbm_read: 12288000, ub_to_gm: 12288000}
    tiling: blocks=48,tile=32768,buffers=4
    with: {npusim: "0.2.0+llvm22", clock_mhz: 1850, config: "f99014ab", problem: "e7e81b7e"}
