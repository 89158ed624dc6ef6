// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @pools
func.func @pools(%x: tensor<1x2x8xf32>, %dy: tensor<1x2x4xf16>) {
  // CHECK-NEXT: weft.max_pool %arg0 window = [2] :
  %0 = weft.max_pool %x window = [2] format = nchw : (tensor<1x2x8xf32>) -> tensor<1x2x4xf32>
  // CHECK-NEXT: weft.max_pool %arg0 window = [2] strides = [3] low = [1] high = [2] dilations = [2] ceil_mode :
  %1 = weft.max_pool %x window = [2] strides = [3] low = [1] high = [2] dilations = [2] ceil_mode
      : (tensor<1x2x8xf32>) -> tensor<1x2x3xf32>
  // CHECK-NEXT: weft.max_pool_indices %arg0 window = [3] ceil_mode :
  %2 = weft.max_pool_indices %x window = [3] ceil_mode : (tensor<1x2x8xf32>) -> tensor<1x2x3xi64>
  // CHECK-NEXT: weft.max_pool_take %arg0, %arg0 window = [2] :
  %3 = weft.max_pool_take %x, %x window = [2]
      : (tensor<1x2x8xf32>, tensor<1x2x8xf32>) -> tensor<1x2x4xf32>
  // CHECK-NEXT: weft.maxpool_grad %arg0, %arg1 window = [2] :
  %4 = weft.maxpool_grad %x, %dy window = [2]
      : (tensor<1x2x8xf32>, tensor<1x2x4xf16>) -> tensor<1x2x8xf16>
  // CHECK-NEXT: weft.avg_pool %arg0 window = [3] low = [1] exclude_padding :
  %5 = weft.avg_pool %x window = [3] exclude_padding low = [1]
      : (tensor<1x2x8xf32>) -> tensor<1x2x3xf32>
  // CHECK-NEXT: weft.avgpool_grad %arg0, %arg1 window = [2] exclude_padding :
  %6 = weft.avgpool_grad %x, %dy window = [2] exclude_padding
      : (tensor<1x2x8xf32>, tensor<1x2x4xf16>) -> tensor<1x2x8xf16>
  return
}

// CHECK-LABEL: @masked_volume
func.func @masked_volume(%x: !weft.masked<?x4x6x8x3xf32>, %dy: tensor<?x4x3x2x3xf32>) {
  // CHECK-NEXT: weft.max_pool_indices %arg0 window = [1, 2, 3] format = nhwc :
  %0 = weft.max_pool_indices %x window = [1, 2, 3] format = nhwc
      : (!weft.masked<?x4x6x8x3xf32>) -> !weft.masked<?x4x3x2x3xi64>
  // CHECK-NEXT: weft.maxpool_grad %arg0, %arg1 window = [1, 2, 3] format = nhwc :
  %1 = weft.maxpool_grad %x, %dy window = [1, 2, 3] format = nhwc
      : (!weft.masked<?x4x6x8x3xf32>, tensor<?x4x3x2x3xf32>) -> !weft.masked<?x4x6x8x3xf32>
  return
}
