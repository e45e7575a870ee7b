npusim_layer(host USES base sim/config sim/isa compiler runtime HEADERS toolkit EXCEPT client)
