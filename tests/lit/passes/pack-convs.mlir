// RUN: weft-opt %s --weft-pack-convs=target=x86-64-v3 | FileCheck %s
// RUN: weft-opt %s --weft-pack-convs=target=x86-64-v4 | FileCheck %s
// RUN: not weft-opt %s --weft-pack-convs=target=pentium5 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: unknown target 'pentium5'

// CHECK-LABEL: @many_channels
// CHECK: weft.pad {{.*}} low = [0, 0, 0, 0] high = [0, 0, 1, 1]
// CHECK: weft.pack_filter {{.*}} block = 16 : {{.*}} -> tensor<1x4x8x3x3x16xf32>
// CHECK: weft.packed_conv {{.*}} strides = [2, 2] dilations = [1, 1] lanes = channels
// CHECK-SAME: -> tensor<1x64x8x8xf32>
// CHECK: weft.add
// CHECK: weft.to {{.*}} -> tensor<1x64x8x8xf16>
func.func @many_channels(%x: tensor<1x8x16x16xf16>, %w: tensor<64x8x3x3xf16>, %b: tensor<64xf16>)
    -> tensor<1x64x8x8xf16> {
  %y = weft.conv %x, %w, %b padding = same strides = [2, 2]
      : (tensor<1x8x16x16xf16>, tensor<64x8x3x3xf16>, tensor<64xf16>) -> tensor<1x64x8x8xf16>
  return %y : tensor<1x64x8x8xf16>
}

// CHECK-LABEL: @few_channels
// CHECK: weft.pack_filter {{.*}} block = 3
// CHECK: weft.packed_conv {{.*}} lanes = width
func.func @few_channels(%x: tensor<1x8x66xf32>, %w: tensor<3x8x3xf32>) -> tensor<1x3x64xf32> {
  %y = weft.conv %x, %w : (tensor<1x8x66xf32>, tensor<3x8x3xf32>) -> tensor<1x3x64xf32>
  return %y : tensor<1x3x64xf32>
}

// CHECK-LABEL: @depthwise_nhwc
// CHECK: weft.transpose %arg1 [2, 1, 0]
// CHECK: weft.transpose %arg0 [0, 2, 1]
// CHECK: weft.pack_filter {{.*}} groups = 1
// CHECK: weft.packed_conv {{.*}} lanes = groups
// CHECK: weft.transpose {{.*}} -> tensor<1x14x32xf32>
func.func @depthwise_nhwc(%x: tensor<1x16x32xf32>, %w: tensor<3x1x32xf32>) -> tensor<1x14x32xf32> {
  %y = weft.conv %x, %w groups = 32 format = nhwc
      : (tensor<1x16x32xf32>, tensor<3x1x32xf32>) -> tensor<1x14x32xf32>
  return %y : tensor<1x14x32xf32>
}
