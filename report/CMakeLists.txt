npusim_layer(report USES base sim/config sim/isa analysis kernels study graph flow)
target_link_libraries(npusim_report PRIVATE nlohmann_json::nlohmann_json)

find_file(NPUSIM_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3, for reports" REQUIRED)
file(GLOB assets CONFIGURE_DEPENDS assets/*)
npusim_embed(npusim_report assets ${assets} ${NPUSIM_CHART_JS})
