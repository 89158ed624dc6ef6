// RUN: weft-opt %s --weft-pipeline=device=cuda | FileCheck %s

// Each pass resumes from what the one before it printed.
// RUN: weft-opt %s --weft-fusion-stage=device=cuda | weft-opt --weft-lower-kernels \
// RUN:   | weft-opt --weft-map-to-threads | weft-opt --weft-merge-accesses \
// RUN:   | weft-opt --weft-guard-choices | weft-opt --weft-outline-grids --weft-vectorize \
// RUN:   | weft-opt --weft-llvm-stage | FileCheck %s

// CHECK: llvm.func @run
// CHECK: gpu.module @kernels
// CHECK: llvm.func @weft_kernel_0
// CHECK-SAME: nvvm.kernel
// CHECK-DAG: nvvm.cp.async.shared.global
// CHECK-DAG: nvvm.ldmatrix
// CHECK-DAG: nvvm.mma.sync
// CHECK: nvvm.shfl.sync
// CHECK-NOT: __nv_
func.func @classify(%x: tensor<?x16x16x32xf16>) -> (tensor<?x16x16x8xf16> {weft.device = "cpu"}) {
  %w = weft.constant dense<0.5> : tensor<3x3x32x8xf16>
  %padded = weft.pad %x low = [0, 1, 1, 0] high = [0, 1, 1, 0] mode = reflect
      : (tensor<?x16x16x32xf16>) -> tensor<?x18x18x32xf16>
  %logits = weft.conv %padded, %w format = nhwc
      : (tensor<?x18x18x32xf16>, tensor<3x3x32x8xf16>) -> tensor<?x16x16x8xf16>
  %y = weft.softmax %logits axis = 3 : (tensor<?x16x16x8xf16>) -> tensor<?x16x16x8xf16>
  return %y : tensor<?x16x16x8xf16>
}
