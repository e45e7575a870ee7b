# A project outside npusim's tree: npusim's whole command line, with one more kernel.
cmake_minimum_required(VERSION 3.25)
project(my_npusim LANGUAGES CXX)

find_package(npusim 0.1 REQUIRED)

add_executable(my_npusim square.cpp)
target_link_libraries(my_npusim PRIVATE npusim::npusim)
