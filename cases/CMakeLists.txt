npusim_layer(cases USES base sim/isa ascendc tiling kernels compiler)
target_link_libraries(npusim_cases PRIVATE ${CMAKE_DL_LIBS})
