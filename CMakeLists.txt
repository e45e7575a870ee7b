cmake_minimum_required(VERSION 3.25)
project(npusim VERSION 0.1.0 DESCRIPTION "A cycle-approximate simulator of the Ascend AI Core" LANGUAGES CXX)

option(NPUSIM_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(NPUSIM_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(NPUSIM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# A folder may include only from those before it.
foreach(folder base sim/config sim/isa sim/events sim/memory sim/units sim/core analysis ascendc tiling kernels study
               graph report cli)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)

if(NPUSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
