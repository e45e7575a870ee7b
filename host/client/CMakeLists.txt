# What host programs link. It needs nothing but the C++ library, and is one object, so that it is linked whole.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ascendcl STATIC ${sources})
target_include_directories(ascendcl PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/toolkit/include)
# A program and its shared libraries each hold a copy, and all must call the first.
target_compile_options(ascendcl PRIVATE -fsemantic-interposition -O2 -g0 -fno-sanitize=all)
set_target_properties(ascendcl PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
