npusim_layer(ascendc USES sim/isa)
target_include_directories(npusim_ascendc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

# Users' kernels are loaded at run time and call into the program. As one object, the API is linked whole even where
# the built-in kernels use only part of it.
set_target_properties(npusim_ascendc PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_options(npusim_ascendc INTERFACE "LINKER:--export-dynamic-symbol=_ZN*6npusim3api*"
                    "LINKER:--export-dynamic-symbol=_ZN7AscendC*" "LINKER:--export-dynamic-symbol=npusim_*")
