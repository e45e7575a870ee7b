npusim_layer(isa)
