// RUN: weft-opt %s --weft-differentiate='inputs=x' | FileCheck %s
// RUN: weft-opt %s --weft-differentiate='kind=value_and_grad inputs=w' | FileCheck %s --check-prefix=BOTH
// RUN: weft-opt %s --weft-differentiate='kind=vjp' | FileCheck %s --check-prefix=VJP
// RUN: not weft-opt %s --weft-differentiate='inputs=n' 2>&1 | FileCheck %s --check-prefix=INTEGER
// RUN: not weft-opt %s --weft-differentiate='kind=jvp' 2>&1 | FileCheck %s --check-prefix=KIND

// Neither the loss nor the filter's gradient is computed.
// CHECK-LABEL: @loss
// CHECK-SAME: -> (tensor<1x4x8x8xf32> {weft.name = "x.grad"})
// CHECK-NOT: weft.conv_filter_grad
// CHECK-NOT: weft.sum
// CHECK: %[[DX:.*]] = weft.conv_transpose %{{.*}}, %arg1 sizes = [8, 8] low = [1, 1]
// CHECK-NEXT: return %[[DX]]

// BOTH-LABEL: @loss
// BOTH-SAME: -> (tensor<f32>, tensor<4x4x3x3xf32> {weft.name = "w.grad"})
// BOTH-NOT: weft.conv_transpose
// BOTH: weft.conv_filter_grad

// VJP-LABEL: @loss
// VJP-SAME: tensor<f32> {weft.name = "output0.grad"})
// VJP-SAME: {weft.name = "x.grad"}
// VJP-SAME: {weft.name = "w.grad"})

// INTEGER: error: cannot differentiate for 'n': a gradient needs a float or complex input
// KIND: error: kind must be grad, value_and_grad or vjp, got 'jvp'
func.func @loss(%x: tensor<1x4x8x8xf32> {weft.name = "x"}, %w: tensor<4x4x3x3xf32> {weft.name = "w"},
                %n: tensor<i32> {weft.name = "n"}) -> tensor<f32> {
  %y = weft.conv %x, %w low = [1, 1] high = [1, 1]
      : (tensor<1x4x8x8xf32>, tensor<4x4x3x3xf32>) -> tensor<1x4x8x8xf32>
  %t = weft.tanh %y : (tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>
  %s = weft.sum %t : (tensor<1x4x8x8xf32>) -> tensor<f32>
  return %s : tensor<f32>
}
