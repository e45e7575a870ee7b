npusim_layer(cases USES base sim/config sim/isa ascendc tiling kernels compiler runtime host)
