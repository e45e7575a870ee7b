npusim_layer(events)
