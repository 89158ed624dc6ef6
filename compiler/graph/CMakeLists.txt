weft_mlir_library(weft_graph
  Array.cpp DenseCopy.cpp Elementwise.cpp Graph.cpp GraphText.cpp Numbers.cpp Ops.cpp Site.cpp
  Sizes.cpp Tensor.cpp)
target_link_libraries(weft_graph PUBLIC weft_support)
