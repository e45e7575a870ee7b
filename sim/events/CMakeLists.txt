npusim_layer(events USES sim/config sim/isa)
