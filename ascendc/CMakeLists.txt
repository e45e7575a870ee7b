npusim_layer(ascendc)
target_include_directories(npusim_ascendc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
