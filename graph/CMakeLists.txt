npusim_layer(graph USES base sim/isa tiling kernels cases study)
target_link_libraries(npusim_graph PRIVATE onnx)
