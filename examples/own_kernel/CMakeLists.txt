# A project outside npusim's tree: npusim's whole command line, with one more kernel.
cmake_minimum_required(VERSION 3.25)
project(my_npusim LANGUAGES CXX)

find_package(npusim 0.2 REQUIRED)

# npusim::device times the plain C++ of the kernel too. It needs the Clang that built npusim.
add_executable(my_npusim square.cpp)
target_link_libraries(my_npusim PRIVATE npusim::npusim npusim::device)
