// RUN: weft-opt %s --weft-fusion-stage --weft-schedule-stage --weft-expand-for-target \
// RUN:   --weft-split-entries | FileCheck %s --implicit-check-not=nest. --implicit-check-not=weft.require
// RUN: not weft-opt %s --weft-split-entries 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: must go through weft-lower-kernels first

// CHECK: weft.constant_bytes = 64
// CHECK: llvm.mlir.global private constant @plan.message0({{.*}}do not broadcast
// CHECK-LABEL: func.func @prepare.kernel0(
// CHECK: math.absf
// CHECK-LABEL: func.func @prepare(
// CHECK: constant @prepare.kernel0
// CHECK-LABEL: func.func @plan(
// CHECK: cf.cond_br
// CHECK-NOT: constant @
// CHECK-LABEL: func.func @run.kernel0(
// CHECK: arith.mulf
// CHECK-LABEL: func.func @run(
// CHECK-NOT: cf.cond_br
// CHECK: constant @run.kernel0
func.func @run(%x: tensor<?x?xf32>) -> tensor<?x2xf32> {
  %c = weft.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %a = weft.abs %c : (tensor<2xf32>) -> tensor<2xf32>
  %y = weft.mul %x, %a : (tensor<?x?xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}
