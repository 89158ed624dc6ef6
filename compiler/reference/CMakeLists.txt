file(GLOB sources CONFIGURE_DEPENDS *.cpp)
weft_mlir_library(weft_reference ${sources})
target_link_libraries(weft_reference PUBLIC weft_support)
# The contract rounds each step of a coordinate, so no multiply may fuse with an add.
target_compile_options(weft_reference PRIVATE -ffp-contract=off)
