npusim_layer(graph USES base sim/isa tiling kernels study)
target_link_libraries(npusim_graph PRIVATE onnx)
