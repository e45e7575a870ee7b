# What an operator's host code is linked with, to become a program that answers npusim. It shares the toolkit's tiling
# functions with libascendcl, but has no device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB tilings CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/host/client/*tiling*.cpp)
add_library(operator_host STATIC ${sources} ${tilings})
target_include_directories(operator_host PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/toolkit/include)
target_compile_definitions(operator_host PRIVATE NPUSIM_OPERATOR_HOST)
target_compile_options(operator_host PRIVATE -O1 -g0 -fno-sanitize=all)
target_link_libraries(operator_host PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(operator_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP own)
