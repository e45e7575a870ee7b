npusim_layer(tiling)
