npusim_layer(study USES base sim/config sim/isa sim/units sim/core analysis compiler runtime host tiling kernels cases)
target_link_libraries(npusim_study PRIVATE nlohmann_json::nlohmann_json PkgConfig::NLopt yaml-cpp)
