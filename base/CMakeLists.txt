npusim_layer(base)
target_link_libraries(npusim_base PRIVATE yaml-cpp ${CSV_LIBRARY})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS NPUSIM_VERSION="${PROJECT_VERSION}")
