// RUN: weft-opt %s --weft-fusion-stage --weft-schedule-stage --weft-expand-for-target \
// RUN:   --weft-split-entries | FileCheck %s

// Layers that differ only in their weights and buffers share their code. Another bound does not.
// CHECK: func.func @prepare.kernel0(
// CHECK-NOT: func.func @prepare.kernel
// CHECK: func.func @run.kernel0(
// CHECK: func.func @run.kernel2(
// CHECK-NOT: func.func @run.kernel
// CHECK-LABEL: func.func @run(
// CHECK-COUNT-2: constant @run.kernel0
// CHECK: constant @run.kernel2
!rows = tensor<24x64xf32>
!weights = tensor<64x64xf32>
func.func @main(%x: !rows) -> !rows {
  %zero = weft.constant dense<0.0> : tensor<f32>
  %one = weft.constant dense<1.0> : tensor<f32>
  %u = weft.constant dense_resource<u> : !weights
  %v = weft.constant dense_resource<v> : !weights
  %w = weft.constant dense_resource<w> : !weights
  %0 = weft.matmul %x, %u : (!rows, !weights) -> !rows
  %1 = weft.maximum %0, %zero : (!rows, tensor<f32>) -> !rows
  %2 = weft.matmul %1, %v : (!rows, !weights) -> !rows
  %3 = weft.maximum %2, %zero : (!rows, tensor<f32>) -> !rows
  %4 = weft.matmul %3, %w : (!rows, !weights) -> !rows
  %5 = weft.maximum %4, %one : (!rows, tensor<f32>) -> !rows
  return %5 : !rows
}
