find_package(GTest REQUIRED)

# Tests spend their time in the libraries, so their own code is built for a quick compile.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC GTest::gmock fmt::fmt Eigen3::Eigen nlohmann_json::nlohmann_json)
target_link_libraries(test_support PUBLIC npusim_kernels npusim_core)
target_precompile_headers(test_support PRIVATE ${common_headers} <random> <gmock/gmock.h>)

# One program for each folder of *_test.cpp files: tests/sim/core becomes sim_core_test.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source ${test_sources})
  cmake_path(GET source PARENT_PATH folder)
  string(REPLACE "/" "_" program ${folder}_test)
  if(NOT TARGET ${program})
    add_executable(${program})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${program} PRIVATE test_support GTest::gtest_main)
    target_precompile_headers(${program} REUSE_FROM test_support)
    if(folder MATCHES "^(graph|flow|report)")
      target_link_libraries(${program} PRIVATE npusim_${CMAKE_MATCH_1})
    elseif(NOT folder MATCHES "^(base|sim|tiling)")
      target_link_libraries(${program} PRIVATE npusim_study)
    endif()
    add_test(NAME ${program} COMMAND ${program} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${program} PROPERTIES TIMEOUT 600)
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

npusim_device_code(analysis_hazard_test analysis/hazard/linked_test.cpp)

# The kernels' data again, on the other architecture.
add_test(NAME kernels_950_test COMMAND kernels_test --gtest_brief=1 --gtest_filter=*Ragged*:VectorKernel.*
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(kernels_950_test PROPERTIES TIMEOUT 600 ENVIRONMENT NPUSIM_TEST_CONFIG=ascend950pr.yaml)

# The program as users run it: one test for each test_*.py file, under Debian's Python, which sees Debian's packages.
find_program(NPUSIM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script ${python_tests})
  add_test(NAME ${script} COMMAND ${NPUSIM_PYTHON} -m pytest -q -p no:cacheprovider tests/${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${script} PROPERTIES TIMEOUT 600 ENVIRONMENT NPUSIM=${PROJECT_BINARY_DIR}/npusim)
endforeach()
