// RUN: weft-opt %s --split-input-file --weft-fusion-stage=target=x86-64-v3 | FileCheck %s

// After the first conv, everything is channels-last, through pools and reshapes.
// CHECK-LABEL: @convs
// CHECK: weft.kernel #weft.layout<[0, 2, 3, 1]> in arena
// CHECK: lanes = channels
// CHECK: weft.kernel #weft.layout<[0, 2, 3, 1]> in arena
// CHECK: weft.windows
// CHECK: lanes = groups
// CHECK: weft.kernel #weft.layout<[0, 1, 2, 3]> in output
// CHECK: lanes = channels
func.func @convs(%x: tensor<2x3x?x?xf32>, %u: tensor<32x3x3x3xf32>, %v: tensor<32x1x3x3xf32>,
                 %w: tensor<8x32x1x1xf32>) -> tensor<2x8x?x?xf32> {
  %0 = weft.conv %x, %u : (tensor<2x3x?x?xf32>, tensor<32x3x3x3xf32>) -> tensor<2x32x?x?xf32>
  %1 = weft.max_pool %0 window = [2, 2] : (tensor<2x32x?x?xf32>) -> tensor<2x32x?x?xf32>
  %2 = weft.conv %1, %v groups = 32 : (tensor<2x32x?x?xf32>, tensor<32x1x3x3xf32>) -> tensor<2x32x?x?xf32>
  %3 = weft.conv %2, %w : (tensor<2x32x?x?xf32>, tensor<8x32x1x1xf32>) -> tensor<2x8x?x?xf32>
  return %3 : tensor<2x8x?x?xf32>
}

// -----

// The heads of an attention are stored as the reshape after them wants them.
// CHECK-LABEL: @heads
// CHECK: weft.kernel #weft.layout<[0, 1, 2]> in arena {{.*}} anchor's loops
// CHECK: weft.yield {{.*}} tensor<9x4x32xf32>
func.func @heads(%p: tensor<4x9x9xf32>, %v: tensor<4x9x32xf32>) -> tensor<9x128xf32> {
  %0 = weft.matmul %p, %v : (tensor<4x9x9xf32>, tensor<4x9x32xf32>) -> tensor<4x9x32xf32>
  %1 = weft.transpose %0 [1, 0, 2] : (tensor<4x9x32xf32>) -> tensor<9x4x32xf32>
  %2 = weft.reshape %1 to [9, 128] : (tensor<9x4x32xf32>) -> tensor<9x128xf32>
  return %2 : tensor<9x128xf32>
}
