npusim_layer(graph)
target_link_libraries(npusim_graph PRIVATE npusim_systemc onnx)
