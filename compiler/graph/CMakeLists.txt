file(GLOB sources CONFIGURE_DEPENDS *.cpp)
weft_mlir_library(weft_graph ${sources})
target_link_libraries(weft_graph PUBLIC weft_support weft_passes weft_runtime)
