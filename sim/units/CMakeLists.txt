npusim_layer(units)
target_link_libraries(npusim_units PRIVATE npusim_systemc Eigen3::Eigen)
