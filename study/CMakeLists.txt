npusim_layer(study)
target_link_libraries(npusim_study PRIVATE nlohmann_json::nlohmann_json PkgConfig::NLopt yaml-cpp)
