npusim_layer(cases USES base sim/isa ascendc tiling kernels compiler runtime host)
