npusim_layer(isa USES base sim/config)
