npusim_layer(graph USES base sim/isa tiling study)
target_link_libraries(npusim_graph PRIVATE onnx)
