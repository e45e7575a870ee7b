npusim_layer(host USES base sim/config sim/isa sim/events compiler runtime HEADERS toolkit EXCEPT client operators/library)
target_include_directories(npusim_host SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/toolkit/include>)
target_link_libraries(npusim_host PRIVATE nlohmann_json::nlohmann_json)
