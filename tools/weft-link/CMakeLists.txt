find_library(WEFT_LLD_ELF lldELF HINTS ${WEFT_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_library(WEFT_LLD_COMMON lldCommon HINTS ${WEFT_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_library(WEFT_ZSTD_LIBRARY zstd REQUIRED)
find_package(ZLIB REQUIRED)

add_library(weft_lld OBJECT Link.cpp)
target_include_directories(weft_lld PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ../../compiler/include)
target_include_directories(weft_lld SYSTEM PRIVATE ${WEFT_LLVM_PREFIX}/include)

add_executable(weft-link Main.cpp)
target_link_libraries(weft-link PRIVATE
  weft_lld ${WEFT_LLD_ELF} ${WEFT_LLD_COMMON} ${WEFT_LLVM_LIBRARY} ZLIB::ZLIB ${WEFT_ZSTD_LIBRARY})
# libweft.so looks for it in its own folder.
set_target_properties(weft-link PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS weft-link DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(weft-cli weft-link)
