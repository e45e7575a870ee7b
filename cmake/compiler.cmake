if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^${NPUSIM_LLVM_VERSION}\\.")
  message(FATAL_ERROR "npusim is built with Clang ${NPUSIM_LLVM_VERSION}, not with ${CMAKE_CXX_COMPILER}; "
                      "run scripts/packages.sh build, and configure an empty build folder")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(
  -Wall -Wextra -Wno-missing-field-initializers
  # libstdc++ 12's own stable_sort calls a function that it has deprecated.
  -Wno-deprecated-declarations
  # Cycle counts must not depend on whether the host fuses multiplies and adds.
  -ffp-contract=off
  # Reports name the built-in kernels' lines by their path in the project.
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(NPUSIM_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(NPUSIM_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  # AddressSanitizer loses track of the stack when SystemC switches it, and then reports every later exception.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=undefined -mllvm=-asan-stack=0)
  add_link_options(-fsanitize=address,undefined)
endif()
# Otherwise SystemC wants sc_main even of programs that do not use it.
add_link_options(LINKER:--as-needed)
