# Clang loads it, and has the LLVM that it calls.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(npusim_pass MODULE ${sources})
find_path(NPUSIM_LLVM_HEADERS llvm/Plugins/PassPlugin.h HINTS /usr/lib/llvm-${NPUSIM_LLVM_VERSION}/include REQUIRED)
target_include_directories(npusim_pass PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(npusim_pass SYSTEM PRIVATE ${NPUSIM_LLVM_HEADERS})
target_compile_options(npusim_pass PRIVATE -O1 -fno-exceptions -fvisibility=hidden -fno-sanitize=all)
target_link_options(npusim_pass PRIVATE -fno-sanitize=all -s)
# LLVM's headers take most of the time.
set_target_properties(npusim_pass PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
