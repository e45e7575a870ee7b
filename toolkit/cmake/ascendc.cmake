# For projects that include this file from the toolkit's folder, and build their kernels with ascendc_library.
include("${CMAKE_CURRENT_LIST_DIR}/../../../../../cmake/ASC/ASCConfig.cmake")
enable_language(ASC)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-g1>)

# Users of the library can include aclrtlaunch_<kernel>.h for each of its kernels.
function(ascendc_library target type)
  add_library(${target} ${type} ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(headers "${CMAKE_BINARY_DIR}/include/${target}")
  target_include_directories(${target} INTERFACE "${headers}")
  foreach(source ${ARGN})
    file(READ "${source}" text)
    string(REGEX MATCHALL "__global__[^;{]*void[ \t\r\n]+[A-Za-z_0-9]+[ \t\r\n]*\\(" kernels "${text}")
    list(TRANSFORM kernels REPLACE "^.*void[ \t\r\n]+([A-Za-z_0-9]+)[ \t\r\n]*\\($" "\\1")
    foreach(kernel ${kernels})
      file(CONFIGURE OUTPUT "${headers}/aclrtlaunch_${kernel}.h"
           CONTENT "#pragma once\n#include <npusim/launcher.h>\nNPUSIM_DECLARE_KERNEL(${kernel})\n")
    endforeach()
  endforeach()
endfunction()
