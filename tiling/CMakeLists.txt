npusim_layer(tiling USES base)
target_link_libraries(npusim_tiling PRIVATE Eigen3::Eigen)
