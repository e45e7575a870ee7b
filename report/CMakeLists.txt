npusim_layer(report)
target_link_libraries(npusim_report PRIVATE nlohmann_json::nlohmann_json)
