npusim_layer(kernels USES base sim/config sim/isa ascendc tiling)
target_link_libraries(npusim_kernels PRIVATE Eigen3::Eigen)
npusim_list(npusim_kernels builtin_kernels NPUSIM_KERNEL */kernel.cpp "^(.*)/kernel\\.cpp$")
