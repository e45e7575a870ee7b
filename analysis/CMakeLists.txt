npusim_layer(analysis USES base sim/config sim/isa sim/events sim/memory sim/units)
target_link_libraries(npusim_analysis PRIVATE nlohmann_json::nlohmann_json)

# The hazard checker's loops over tags are written for the vectoriser.
file(GLOB tag_sources hazard/definedness.cpp hazard/*_tag_flow.cpp)
set_source_files_properties(${tag_sources} PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
