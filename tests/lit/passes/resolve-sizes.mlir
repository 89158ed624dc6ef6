// RUN: weft-opt %s --split-input-file --verify-diagnostics --weft-resolve-sizes | FileCheck %s

// CHECK-LABEL: @infers_shapes
// CHECK-SAME: -> tensor<2x7xf32>
// CHECK-NOT: weft.require
// CHECK: weft.pad {{.*}} -> tensor<2x7xf32>
// CHECK: weft.neg {{.*}} -> tensor<2x7xf32>
func.func @infers_shapes(%x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %p = weft.pad %x low = [0, 1] high = [0, 3] : (tensor<2x3xf32>) -> tensor<?x?xf32>
  %y = weft.neg %p : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @checks_at_run_time
// CHECK: weft.require {{.*}}resolve-sizes.mlir{{.*}}'weft.add' op shapes [{}] and [{}] do not broadcast
func.func @checks_at_run_time(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = weft.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

// Sizes with one name are checked once, and then count as one value.
// CHECK-LABEL: @named_sizes
// CHECK: weft.require {{.*}}size 'N' is {} in input 'input0', but {} at axis {} of input 'input1'
// CHECK-NOT: weft.require
func.func @named_sizes(%x: tensor<?xf32> {weft.sizes = ["N"]}, %y: tensor<?xf32> {weft.sizes = ["N"]})
    -> tensor<?xf32> {
  %z = weft.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

// An op that is needed only for its size goes, and its check stays.
// CHECK-LABEL: @size_of_a_result
// CHECK: weft.require {{.*}}'weft.pad' op cannot pad axis 0
// CHECK-NOT: weft.pad %
// CHECK: weft.resize
func.func @size_of_a_result(%x: tensor<?xf32>, %y: tensor<4xf32>) -> tensor<?xf32> {
  %p = weft.pad %x low = [-2] high = [0] : (tensor<?xf32>) -> tensor<?xf32>
  %n = weft.size %p, 0 : tensor<?xf32>
  %z = weft.resize %y axes = [0] sizes = [%n] : (tensor<4xf32>, index) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

func.func @mistake_behind_a_question_mark(%x: tensor<3xf32>, %y: tensor<4xf32>) -> tensor<?xf32> {
  %n = weft.neg %x : (tensor<3xf32>) -> tensor<?xf32>
  // expected-error @+1 {{shapes [3] and [4] do not broadcast}}
  %z = weft.add %n, %y : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

func.func @divisor(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %n = weft.size %x, 0 : tensor<?xf32>
  // expected-error @+1 {{divisor must be positive, got 0}}
  %m = arith.floordivsi %n, %zero : index
  %y = weft.reshape %x to [%m] : (tensor<?xf32>, index) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// What has been broadcast together once is not checked again.
// CHECK-LABEL: @broadcast_twice
// CHECK: do not broadcast
// CHECK-NOT: do not broadcast
func.func @broadcast_twice(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %a = weft.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %b = weft.mul %a, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %c = weft.sub %x, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %c : tensor<?xf32>
}
