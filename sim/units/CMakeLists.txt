npusim_layer(units USES sim/config sim/isa sim/events sim/memory)
target_link_libraries(npusim_units PRIVATE npusim_systemc Eigen3::Eigen)

# The effects' loops over lanes are written for the vectoriser. These options change no result.
file(GLOB effect_sources */*.cpp)
list(FILTER effect_sources EXCLUDE REGEX "/(cost|dma_engine)\\.cpp$")
set_source_files_properties(${effect_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
                            "-ftree-vectorize;-fno-trapping-math;-fno-math-errno")
