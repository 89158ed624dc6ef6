# Installs the libraries, their headers, the tools, and the package for find_package(Weft).

include(CMakePackageConfigHelpers)

set_target_properties(weft PROPERTIES EXPORT_NAME weft)
target_include_directories(weft INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(weft INTERFACE cxx_std_20)

# The tools find libweft.so by a relative path, so that the prefix can move. LLVM stays where it is.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(weft-cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(weft weft-cli weft-opt PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS weft weft_runtime weft-cli EXPORT WeftTargets)
install(TARGETS weft-opt)
install(DIRECTORY compiler/include/weft runtime/include/weft TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weft)
install(EXPORT WeftTargets NAMESPACE Weft:: DESTINATION ${package_folder})
write_basic_package_version_file(WeftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/AddModel.cmake cmake/WeftConfig.cmake
  ${PROJECT_BINARY_DIR}/WeftConfigVersion.cmake DESTINATION ${package_folder})

# The build folder is such a package too, for -DWeft_DIR=build.
export(EXPORT WeftTargets NAMESPACE Weft::)
configure_file(cmake/AddModel.cmake AddModel.cmake COPYONLY)
configure_file(cmake/WeftConfig.cmake WeftConfig.cmake COPYONLY)
