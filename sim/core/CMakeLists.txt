npusim_layer(core)
target_link_libraries(npusim_core PRIVATE npusim_systemc)
