cmake_minimum_required(VERSION 3.25)
# The built-in kernels go through npusim's own LLVM pass, and what it counts depends on LLVM's major version.
set(NPUSIM_LLVM_VERSION 22)
find_program(CMAKE_CXX_COMPILER clang++-${NPUSIM_LLVM_VERSION} REQUIRED)
project(npusim VERSION 0.2.0 DESCRIPTION "A cycle-approximate simulator of the Ascend AI Core" LANGUAGES CXX)

option(NPUSIM_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(NPUSIM_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(NPUSIM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

# Projects link these of the vendor's libraries. Ours, ascendcl, stands for all.
set(NPUSIM_TOOLKIT_LIBRARIES ascendcl ascendcl_impl acl_rt runtime runtime_common tiling_api register platform graph_base
    graph gert c_sec ascendalog unified_dlog ascend_protobuf ge_common ge_common_base ge_executor davinci_executor
    hybrid_executor error_manager profapi mmpa nnopbase ascendc_runtime ascend_dump)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# Each folder's CMakeLists.txt lists the folders that it may use.
foreach(folder base sim/config sim/isa sim/events sim/memory sim/units sim/core analysis ascendc compiler/pass
               host/client host/operators/library compiler runtime host tiling kernels cases study graph flow report cli)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)

if(NPUSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
