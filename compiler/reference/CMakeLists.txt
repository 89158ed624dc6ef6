weft_mlir_library(weft_reference
  Conv.cpp Element.cpp Elementwise.cpp GridSample.cpp Interpreter.cpp Promotion.cpp Resize.cpp
  Tensor.cpp Verify.cpp Views.cpp)
target_link_libraries(weft_reference PUBLIC weft_support)
# The contract rounds each step of a coordinate, so no multiply may fuse with an add.
target_compile_options(weft_reference PRIVATE -ffp-contract=off)
