// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @conv
func.func @conv(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %b: tensor<4xf32>, %n: index) {
  // CHECK-NEXT: weft.conv %arg0, %arg1 :
  %0 = weft.conv %x, %w : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  // CHECK-NEXT: weft.conv %arg0, %arg1 :
  %1 = weft.conv %x, %w padding = valid groups = 1 format = nchw
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  // CHECK-NEXT: weft.conv %arg0, %arg1, %arg2 low = [1] high = [%arg3] :
  %2 = weft.conv %x, %w, %b low = [1] high = [%n]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, tensor<4xf32>, index) -> tensor<1x4x?xf32>
  // CHECK-NEXT: weft.conv %arg0, %arg1 high = [2] :
  %3 = weft.conv %x, %w high = [2] : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x8xf32>
  // CHECK-NEXT: weft.conv %arg0, %arg1 padding = same strides = [3] dilations = [2] :
  %4 = weft.conv %x, %w padding = same strides = [3] dilations = [2]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// CHECK-LABEL: @conv_nhwc
func.func @conv_nhwc(%x: tensor<?x8x9x4xbf16>, %w: tensor<3x2x2x6xbf16>) {
  // CHECK-NEXT: weft.conv %arg0, %arg1 groups = 2 format = nhwc :
  %0 = weft.conv %x, %w groups = 2 format = nhwc
      : (tensor<?x8x9x4xbf16>, tensor<3x2x2x6xbf16>) -> tensor<?x6x8x6xbf16>
  return
}

// CHECK-LABEL: @conv_volume
func.func @conv_volume(%x: tensor<1x2x8x8x8xf64>, %w: tensor<4x2x1x2x3xf64>) {
  // CHECK-NEXT: weft.conv %arg0, %arg1 strides = [1, 2, 3] :
  %0 = weft.conv %x, %w strides = [1, 2, 3]
      : (tensor<1x2x8x8x8xf64>, tensor<4x2x1x2x3xf64>) -> tensor<1x4x8x4x2xf64>
  return
}
