npusim_layer(core USES base sim/config sim/isa sim/events sim/memory sim/units)
target_link_libraries(npusim_core PRIVATE npusim_systemc)
