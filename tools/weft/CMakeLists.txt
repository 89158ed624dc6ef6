find_package(CLI11 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_library(WEFT_EXIF_LIBRARY exif REQUIRED)

add_executable(weft-cli
  Bindings.cpp Commands.cpp Elements.cpp Formats.cpp Image.cpp Jpeg.cpp Main.cpp Npy.cpp
  OutputFiles.cpp Png.cpp Print.cpp RandomInputs.cpp)
set_target_properties(weft-cli PROPERTIES OUTPUT_NAME weft)
target_compile_definitions(weft-cli PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft-cli PRIVATE weft CLI11::CLI11 JPEG::JPEG PNG::PNG ${WEFT_EXIF_LIBRARY})
