npusim_layer(core USES base sim/config sim/isa sim/events sim/memory sim/units)
target_link_libraries(npusim_core PRIVATE npusim_systemc)
# Otherwise comparing two instructions calls memcmp, which stalls on fields that were just written.
set_source_files_properties(decoder.cpp PROPERTIES COMPILE_OPTIONS -mllvm=-disable-mergeicmps)
