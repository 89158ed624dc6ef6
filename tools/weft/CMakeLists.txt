find_package(CLI11 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_library(WEFT_EXIF_LIBRARY exif REQUIRED)

add_executable(weft-cli
  Bindings.cpp Commands.cpp Compile.cpp Elements.cpp Formats.cpp Image.cpp Jpeg.cpp LibraryFile.cpp
  Main.cpp Model.cpp Npy.cpp OutputFiles.cpp Png.cpp Print.cpp Progress.cpp RandomInputs.cpp)
add_executable(Weft::cli ALIAS weft-cli)
target_include_directories(weft-cli PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
set_target_properties(weft-cli PROPERTIES OUTPUT_NAME weft EXPORT_NAME cli)
target_compile_definitions(weft-cli PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft-cli PRIVATE weft CLI11::CLI11 JPEG::JPEG PNG::PNG ${WEFT_EXIF_LIBRARY})
