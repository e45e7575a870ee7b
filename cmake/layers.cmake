# Nearly every file parses these, which is half of the build unless it is done once.
set(common_headers algorithm array bit cmath cstring deque filesystem functional limits map memory numeric optional
    set span string variant vector fmt/format.h)
list(TRANSFORM common_headers REPLACE ".+" "<\\0>")
file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(npusim_common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(npusim_common_headers PRIVATE fmt::fmt)
target_precompile_headers(npusim_common_headers PRIVATE ${common_headers})

# Makes the calling folder a static library, npusim_<name>. It may include only from itself and from the folders after
# USES, which are declared before it. Of those after HEADERS it links nothing. Subfolders after EXCEPT are built apart.
function(npusim_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;HEADERS;EXCEPT")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  set(sources ${files})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|\\.h$")
  foreach(apart ${layer_EXCEPT})
    file(GLOB_RECURSE others ${apart}/*.cpp)
    list(REMOVE_ITEM sources ${others})
  endforeach()

  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  set(check ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(OUTPUT includes_checked DEPENDS ${files} ${check} VERBATIM COMMENT "Checking what ${folder}/ uses"
                     COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFOLDER=${folder} "-DUSES=${layer_USES};${layer_HEADERS}" -P ${check}
                     COMMAND ${CMAKE_COMMAND} -E touch includes_checked)

  add_library(npusim_${name} STATIC ${sources} includes_checked)
  target_compile_features(npusim_${name} PUBLIC cxx_std_20)
  target_include_directories(npusim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  list(TRANSFORM layer_USES REPLACE "^(.*/)?(.+)$" "npusim_\\2")
  target_link_libraries(npusim_${name} PUBLIC ${layer_USES} PRIVATE fmt::fmt)
  target_precompile_headers(npusim_${name} REUSE_FROM npusim_common_headers)
  set_property(GLOBAL APPEND PROPERTY NPUSIM_LAYERS npusim_${name})
endfunction()

# Sends these sources of `target` through the pass that users' kernels take. Its counts must not depend on the type of build.
# COUNTS_ONLY is quicker, for code that calls no library: its findings then have no callers.
function(npusim_device_code target)
  cmake_parse_arguments(PARSE_ARGV 1 code COUNTS_ONLY "" "")
  set(options -O2 -DNDEBUG -fno-sanitize=all -fno-exceptions -gline-tables-only -fdebug-compilation-dir=.
      -fpass-plugin=$<TARGET_FILE:npusim_pass>)
  if(code_COUNTS_ONLY)
    list(APPEND options -fplugin=$<TARGET_FILE:npusim_pass> -mllvm=-npusim-counts-only)
  else()
    list(APPEND options -DNPUSIM_TRACKS_CALLS)
  endif()
  set_source_files_properties(${code_UNPARSED_ARGUMENTS} PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_OPTIONS "${options}" OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/compiler/pass/npusim_pass.so)
  add_dependencies(${target} npusim_pass)
endfunction()

# Writes `<name>.inc`, which a source of `target` includes: `{"file name", R"(text)"},` for each file given.
function(npusim_embed target name)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    cmake_path(GET path FILENAME file_name)
    string(APPEND entries "{\"${file_name}\", R\"npusim_text(${text})npusim_text\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  npusim_generate(${target} ${name} "${entries}")
endfunction()

# Writes `<name>.inc` with `<macro>(stem)` for each file that matches `pattern`; `stem_regex` picks the stem from its
# path. This is how a new kernel or subcommand joins the program without a list to edit.
function(npusim_list target name macro pattern stem_regex)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
  list(TRANSFORM paths REPLACE "${stem_regex}" "${macro}(\\1)\n")
  list(JOIN paths "" entries)
  npusim_generate(${target} ${name} "${entries}")
endfunction()

function(npusim_generate target name text)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/generated/${name}.inc)
  file(WRITE ${path}.new "${text}")
  file(COPY_FILE ${path}.new ${path} ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
