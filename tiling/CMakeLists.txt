npusim_layer(tiling)
target_link_libraries(npusim_tiling PRIVATE Eigen3::Eigen)
