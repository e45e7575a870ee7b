# An ordinary Ascend C project. Give -DCMAKE_PREFIX_PATH where npusim is installed.
cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(norm LANGUAGES ASC CXX)

add_executable(norm norm.asc)
target_compile_options(norm PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
target_link_libraries(norm PRIVATE tiling_api platform)
