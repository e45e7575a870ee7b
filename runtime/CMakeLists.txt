npusim_layer(runtime USES base sim/config sim/isa sim/core analysis ascendc compiler)
target_link_libraries(npusim_runtime PRIVATE ${CMAKE_DL_LIBS})
