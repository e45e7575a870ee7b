npusim_layer(flow USES base sim/core kernels cases study graph)
target_link_libraries(npusim_flow PRIVATE npusim_systemc)
