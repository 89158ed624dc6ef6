weft_mlir_library(weft_reference
  Arithmetic.cpp ComplexFormulas.cpp Conv.cpp Element.cpp Elementwise.cpp ExactFormulas.cpp
  FunctionFormulas.cpp GridSample.cpp Indexing.cpp Interpreter.cpp MaskedElementwise.cpp Masks.cpp
  Matmul.cpp Norms.cpp Pools.cpp Promotion.cpp Reductions.cpp Resize.cpp Slices.cpp Sparse.cpp
  Tensor.cpp Verify.cpp Views.cpp)
target_link_libraries(weft_reference PUBLIC weft_support)
# The contract rounds each step of a coordinate, so no multiply may fuse with an add.
target_compile_options(weft_reference PRIVATE -ffp-contract=off)
