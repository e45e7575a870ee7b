npusim_layer(kernels USES base sim/config sim/isa ascendc tiling)
target_link_libraries(npusim_kernels PRIVATE Eigen3::Eigen)
npusim_list(npusim_kernels builtin_kernels NPUSIM_KERNEL */kernel.cpp "^(.*)/kernel\\.cpp$")

# Device code goes through the pass that users' kernels do. Its counts must not depend on the type of build.
file(GLOB device_sources CONFIGURE_DEPENDS common/device/*.cpp */device.cpp */*_program.cpp cumsum/tile_scanner.cpp
     elementwise/formulas.cpp fa/merge.cpp fa/vector_core.cpp)
set(device_options -O2 -DNDEBUG -fno-sanitize=all -fno-exceptions -gline-tables-only -fdebug-compilation-dir=.
    -fpass-plugin=$<TARGET_FILE:npusim_pass>)
set_source_files_properties(${device_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "${device_options}"
                            OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/compiler/pass/npusim_pass.so)
add_dependencies(npusim_kernels npusim_pass)
