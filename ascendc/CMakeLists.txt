npusim_layer(ascendc USES sim/isa HEADERS sim/units/numbers toolkit)
target_link_libraries(npusim_ascendc PRIVATE npusim_units)
target_compile_definitions(npusim_ascendc INTERFACE $<INSTALL_INTERFACE:NPUSIM_INSTALLED>)
target_include_directories(npusim_ascendc PRIVATE ${PROJECT_SOURCE_DIR}/toolkit/include)
target_include_directories(npusim_ascendc PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

set_target_properties(npusim_ascendc PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
file(GLOB_RECURSE library CONFIGURE_DEPENDS lib/*.cpp)
# This one only chooses a formula and lays out its scratch, which a chip's compiler does beforehand.
list(FILTER library EXCLUDE REGEX "/lib/elementwise\\.cpp$")
# These only record vector functions, whose loops they mark themselves.
file(GLOB recorders CONFIGURE_DEPENDS lib/in_registers/*.cpp)
list(REMOVE_ITEM library ${recorders})
set_source_files_properties(${recorders} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
npusim_device_code(npusim_ascendc ${library})

# Users' kernels are loaded at run time and call into the program, so the API is linked whole.
target_link_options(npusim_ascendc INTERFACE
                    "LINKER:--whole-archive,$<TARGET_FILE:$<TARGET_NAME:npusim_ascendc>>,--no-whole-archive")
target_link_options(npusim_ascendc INTERFACE "LINKER:--export-dynamic-symbol=_ZN*6npusim3api*"
                    "LINKER:--export-dynamic-symbol=_ZN7AscendC*" "LINKER:--export-dynamic-symbol=npusim_*")
