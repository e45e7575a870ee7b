npusim_layer(kernels USES base sim/config sim/isa ascendc tiling HEADERS sim/units/numbers)
target_link_libraries(npusim_kernels PRIVATE npusim_units Eigen3::Eigen)
npusim_list(npusim_kernels builtin_kernels NPUSIM_KERNEL */kernel.cpp "^(.*)/kernel\\.cpp$")

file(GLOB device_sources CONFIGURE_DEPENDS common/device/*.cpp */device.cpp */*_program.cpp cumsum/tile_scanner.cpp
     elementwise/formulas.cpp fa/merge.cpp fa/vector_core.cpp)
npusim_device_code(npusim_kernels COUNTS_ONLY ${device_sources})
