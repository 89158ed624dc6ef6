// RUN: weft-opt %s --weft-decompose | FileCheck %s

// Scratch must not grow with a stride that is far longer than the input.
// CHECK: weft.unpool {{.*}} window [2, 2] strides [4, 5]
func.func @huge_strides(%x: tensor<1x2x4x5xf32>, %dy: tensor<1x2x1x1xf32>) -> tensor<1x2x4x5xf32> {
  %dx = weft.maxpool_grad %x, %dy window = [2, 2] strides = [1048576, 1048576]
      : (tensor<1x2x4x5xf32>, tensor<1x2x1x1xf32>) -> tensor<1x2x4x5xf32>
  return %dx : tensor<1x2x4x5xf32>
}
