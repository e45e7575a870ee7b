npusim_layer(analysis)
