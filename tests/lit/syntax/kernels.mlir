// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @require
func.func @require(%holds: i1, %n: index) {
  // CHECK-NEXT: weft.require %arg0, "must hold"{{$}}
  weft.require %holds, "must hold"
  // CHECK-NEXT: weft.require %arg0, "got {} and {}"(%arg1, %arg1)
  weft.require %holds, "got {} and {}"(%n, %n)
  return
}

// CHECK-LABEL: @kernel
func.func @kernel(%x: tensor<3xf32>) {
  // CHECK-NEXT: weft.kernel #weft.layout<[0]> because "it is a result" {
  // CHECK-NEXT: %[[Y:.*]] = weft.neg %arg0
  // CHECK-NEXT: weft.yield %[[Y]] : tensor<3xf32>
  // CHECK-NEXT: } : tensor<3xf32>
  %0 = weft.kernel #weft.layout<[0]> because "it is a result" {
    %y = weft.neg %x : (tensor<3xf32>) -> tensor<3xf32>
    weft.yield %y : tensor<3xf32>
  } : tensor<3xf32>
  // CHECK-NEXT: weft.kernel constant #weft.layout<[0]> in constants 2 because "" {
  %1 = weft.kernel constant #weft.layout<[0]> in constants 2 because "" {
    weft.yield %x : tensor<3xf32>
  } : tensor<3xf32>
  return
}

// CHECK-LABEL: @packed_conv
func.func @packed_conv(
    %x: tensor<1x2x8xf16>, %w: tensor<5x2x3xf16>, %p: tensor<1x1x2x3x8xf32>, %n: index) {
  // CHECK-NEXT: weft.pack_filter %arg1 groups = 1 block = 8 :
  %0 = weft.pack_filter %w groups = 1 block = 8 : (tensor<5x2x3xf16>) -> tensor<1x1x2x3x8xf32>
  // CHECK-NEXT: weft.packed_conv %arg0, %arg2, %arg3 strides = [2] dilations = [1] lanes = channels :
  %1 = weft.packed_conv %x, %p, %n strides = [2] dilations = [1] lanes = channels
      : (tensor<1x2x8xf16>, tensor<1x1x2x3x8xf32>, index) -> tensor<1x?x3xf32>
  // CHECK-NEXT: weft.packed_conv %arg0, %arg2, %arg3 strides = [2] dilations = [1] lanes = width :
  %2 = weft.packed_conv %x, %p, %n strides = [2] dilations = [1] lanes = width
      : (tensor<1x2x8xf16>, tensor<1x1x2x3x8xf32>, index) -> tensor<1x?x3xf32>
  // CHECK-NEXT: weft.packed_conv %arg0, %arg2, %arg3 strides = [2] dilations = [1] lanes = groups :
  %3 = weft.packed_conv %x, %p, %n strides = [2] dilations = [1] lanes = groups
      : (tensor<1x2x8xf16>, tensor<1x1x2x3x8xf32>, index) -> tensor<1x?x3xf32>
  return
}
