npusim_layer(cli USES base sim/config sim/events analysis compiler host kernels cases study graph flow report)
target_link_libraries(npusim_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
npusim_list(npusim_cli commands NPUSIM_COMMAND *_command.cpp "^(.*)_command\\.cpp$")
npusim_embed(npusim_cli assets ${CMAKE_CURRENT_SOURCE_DIR}/assets/debugger.py)

add_executable(npusim main.cpp)
target_link_libraries(npusim PRIVATE npusim_cli)
# Relocating it would take a tenth of a short run.
target_link_options(npusim PRIVATE -no-pie)
