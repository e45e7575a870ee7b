npusim_layer(kernels)
target_link_libraries(npusim_kernels PRIVATE Eigen3::Eigen ${CMAKE_DL_LIBS})
npusim_list(npusim_kernels builtin_kernels NPUSIM_KERNEL */kernel.cpp "^(.*)/kernel\\.cpp$")
include(source/source.cmake)
