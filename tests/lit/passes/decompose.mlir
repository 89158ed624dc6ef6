// RUN: weft-opt %s --weft-decompose | FileCheck %s

// Scratch must not grow with a stride that is far longer than the input.
// CHECK: weft.unpool {{.*}} window [2, 2] strides [4, 5]
func.func @huge_strides(%x: tensor<1x2x4x5xf32>, %dy: tensor<1x2x1x1xf32>) -> tensor<1x2x4x5xf32> {
  %dx = weft.maxpool_grad %x, %dy window = [2, 2] strides = [1048576, 1048576]
      : (tensor<1x2x4x5xf32>, tensor<1x2x1x1xf32>) -> tensor<1x2x4x5xf32>
  return %dx : tensor<1x2x4x5xf32>
}

// One table of taps and one sum for each axis, the outer one first.
// CHECK-LABEL: @antialias
// CHECK: weft.resize_taps place {{.*}} -> tensor<8x10xi64>
// CHECK: weft.take %arg0 {{.*}} -> tensor<80x90xf32>
// CHECK: weft.take {{.*}} -> tensor<10x180xf32>
// CHECK-NOT: weft.resize %
func.func @antialias(%x: tensor<40x90xf32>) -> tensor<10x30xf32> {
  %y = weft.resize %x axes = [1, 0] sizes = [30, 10] mode = bilinear antialias
      : (tensor<40x90xf32>) -> tensor<10x30xf32>
  return %y : tensor<10x30xf32>
}

// CHECK-LABEL: @einsum
// CHECK: weft.batch_matmul {{.*}} : (tensor<2x12x5xf32>, tensor<2x5x7xf32>)
func.func @einsum(%x: tensor<3x2x5x4xf32>, %y: tensor<7x5x2xf32>) -> tensor<7x2x3x4xf32> {
  %z = weft.einsum "ibkj,nkb->nbij" %x, %y
      : (tensor<3x2x5x4xf32>, tensor<7x5x2xf32>) -> tensor<7x2x3x4xf32>
  return %z : tensor<7x2x3x4xf32>
}
