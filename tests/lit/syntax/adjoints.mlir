// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @indexing
func.func @indexing(%x: !weft.masked<2x?x4xf32>, %i: tensor<4xi32>, %n: index) {
  // CHECK-NEXT: weft.sum_to %arg0 sizes = [%arg2, 1] :
  %0 = weft.sum_to %x sizes = [%n, 1] : (!weft.masked<2x?x4xf32>, index) -> !weft.masked<?x1xf32>
  // CHECK-NEXT: weft.sum_to %arg0 sizes = [] :
  %1 = weft.sum_to %x sizes = [] : (!weft.masked<2x?x4xf32>) -> !weft.masked<f32>
  // CHECK-NEXT: weft.index_select %arg0, %arg1 axis = 0 :
  %2 = weft.index_select %x, %i axis = 0
      : (!weft.masked<2x?x4xf32>, tensor<4xi32>) -> !weft.masked<4x?x4xf32>
  // CHECK-NEXT: weft.index_sum %arg0, %arg1 axis = -1 sizes = [%arg2] :
  %3 = weft.index_sum %x, %i axis = -1 sizes = [%n]
      : (!weft.masked<2x?x4xf32>, tensor<4xi32>, index) -> !weft.masked<2x?x?xf32>
  return
}

// CHECK-LABEL: @convs
func.func @convs(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %dy: tensor<1x4x6xf32>, %n: index) {
  // CHECK-NEXT: weft.conv_transpose %arg2, %arg1 sizes = [8] low = [-1] :
  %0 = weft.conv_transpose %dy, %w sizes = [8] low = [-1] groups = 1
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<1x2x8xf32>
  // CHECK-NEXT: weft.conv_transpose %arg2, %arg1 sizes = [%arg3] low = [%arg3] strides = [2] dilations = [3] groups = 2 :
  %1 = weft.conv_transpose %dy, %w sizes = [%n] low = [%n] strides = [2] dilations = [3] groups = 2
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>, index, index) -> tensor<1x4x?xf32>
  // CHECK-NEXT: weft.conv_filter_grad %arg0, %arg2 sizes = [3] low = [%arg3] strides = [2] :
  %2 = weft.conv_filter_grad %x, %dy sizes = [3] low = [%n] strides = [2]
      : (tensor<1x2x8xf32>, tensor<1x4x6xf32>, index) -> tensor<4x2x3xf32>
  // CHECK-NEXT: weft.conv_filter_grad %arg0, %arg2 sizes = [%arg3] low = [0] groups = 2 format = nhwc :
  %3 = weft.conv_filter_grad %x, %dy sizes = [%n] low = [0] groups = 2 format = nhwc
      : (tensor<1x2x8xf32>, tensor<1x4x6xf32>, index) -> tensor<?x4x6xf32>
  return
}

// CHECK-LABEL: @samplers
func.func @samplers(%x: tensor<1x3x4x4xf32>, %g: tensor<1x4x4x2xf32>, %n: index, %s: f64) {
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 mode = bicubic derivative = [2, 0] :
  %0 = weft.grid_sample %x, %g mode = bicubic derivative = [2, 0]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample_grad %arg0, %arg1 sizes = [8, %arg2] mode = nearest padding = wrap grid_kind = flow :
  %1 = weft.grid_sample_grad %x, %g sizes = [8, %n] mode = nearest padding = wrap grid_kind = flow
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>, index) -> tensor<1x3x8x?xf32>
  // CHECK-NEXT: weft.grid_sample_grad %arg0, %arg1 sizes = [8, 9] align_corners derivative = [0, 1] :
  %2 = weft.grid_sample_grad %x, %g sizes = [8, 9] align_corners derivative = [0, 1]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x8x9xf32>
  // CHECK-NEXT: weft.resize_grad %arg0 from = [2, %arg2] axes = [2, 3] sizes = [4, %arg2] rounding = floor :
  %3 = weft.resize_grad %x from = [2, %n] axes = [2, 3] sizes = [4, %n] rounding = floor
      : (tensor<1x3x4x4xf32>, index, index) -> tensor<1x3x2x?xf32>
  // CHECK-NEXT: weft.resize_grad %arg0 from = [8] axes = [-1] scales = [%arg3] mode = bilinear coordinates = asymmetric :
  %4 = weft.resize_grad %x from = [8] axes = [-1] scales = [%s] mode = bilinear coordinates = asymmetric
      : (tensor<1x3x4x4xf32>, f64) -> tensor<1x3x4x8xf32>
  return
}
