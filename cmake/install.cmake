# The installed tree, its CMake package, and the .deb. Nothing in the tree names its own place, so it may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/npusim)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/npusim)

# What other projects link, as npusim::npusim. The layers behind it are not for them to name.
add_library(npusim_library INTERFACE)
target_link_libraries(npusim_library INTERFACE npusim_cli fmt::fmt)
set_target_properties(npusim_library PROPERTIES EXPORT_NAME npusim)
set_target_properties(npusim PROPERTIES EXPORT_NAME program)

get_property(layers GLOBAL PROPERTY NPUSIM_LAYERS)
# For their device code, as npusim::device: the pass that times its scalar code.
add_library(npusim_device INTERFACE)
set(pass $<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/npusim/npusim_pass.so)
target_compile_options(npusim_device INTERFACE "$<INSTALL_INTERFACE:-O2;-DNPUSIM_TRACKS_CALLS;-gline-tables-only;-fdebug-compilation-dir=.>"
                       "$<INSTALL_INTERFACE:-fplugin=${pass};-fpass-plugin=${pass}>"
                       "$<INSTALL_INTERFACE:-mllvm=-npusim-root=$<INSTALL_PREFIX>/${header_dir}/>")
set_target_properties(npusim_device PROPERTIES EXPORT_NAME device)
install(TARGETS npusim_pass LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/npusim)

install(TARGETS npusim npusim_library npusim_device npusim_systemc ${layers} EXPORT npusim
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/npusim
        INCLUDES DESTINATION ${header_dir} ${header_dir}/ascendc)
foreach(layer ${layers})
  get_target_property(folder ${layer} SOURCE_DIR)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  install(DIRECTORY ${folder}/ DESTINATION ${header_dir}/${folder} FILES_MATCHING PATTERN *.h PATTERN assets EXCLUDE)
endforeach()

install(EXPORT npusim NAMESPACE npusim:: FILE targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(npusim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/npusim-config.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/npusim-config-version.cmake
        DESTINATION ${package_dir})

# What stands in for the vendor's toolkit. Projects look for ASC before they know their architecture, so it is in lib/.
set(toolkit_dir lib/npusim/toolkit)
configure_file(toolkit/cmake/ASCConfig.cmake.in ASCConfig.cmake @ONLY)
file(GLOB language_files toolkit/cmake/CMake*.cmake)
install(FILES ${PROJECT_BINARY_DIR}/ASCConfig.cmake ${language_files} DESTINATION lib/cmake/ASC)
install(DIRECTORY toolkit/include ${PROJECT_BINARY_DIR}/toolkit/include DESTINATION ${toolkit_dir})
install(TARGETS ascendcl ARCHIVE DESTINATION ${toolkit_dir}/lib64)
install(FILES toolkit/cmake/ascendc.cmake DESTINATION ${toolkit_dir}/tools/tikcpp/ascendc_kernel_cmake)

install(DIRECTORY configs examples traces DESTINATION ${CMAKE_INSTALL_DATADIR}/npusim PATTERN build EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
# Where Debian's Python looks, under the prefix /usr.
install(DIRECTORY python/npusim DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The npusim project")
set(CPACK_PACKAGE_DESCRIPTION "Times and checks Ascend C kernels, tunes their tilings, and guards their timing in CI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The program compiles users' kernels.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${NPUSIM_LLVM_VERSION}, binutils")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-numpy)
# For projects that link the library.
set(linked_packages cmake pkg-config libsystemc-dev libfmt-dev libyaml-cpp-dev libcli11-dev nlohmann-json3-dev
    libeigen3-dev libonnx-dev libprotobuf-dev protobuf-compiler libcsv-dev libnlopt-dev)
list(JOIN linked_packages ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
include(CPack)
