npusim_layer(study USES base sim/config analysis compiler runtime host tiling kernels cases)
target_link_libraries(npusim_study PRIVATE nlohmann_json::nlohmann_json PkgConfig::NLopt yaml-cpp)
