// RUN: weft-opt %s --split-input-file --weft-fusion-stage=target=x86-64-v3 \
// RUN:     --weft-schedule-stage=target=x86-64-v3 | FileCheck %s

// The sum and the count share one loop, which loads no data under an empty vector of the mask.
// CHECK-LABEL: weft.graph = "masked_mean"
// CHECK: nest.launch
// CHECK-NOT: nest.launch
// CHECK: %[[BYTES:.*]] = llvm.load {{.*}} -> vector<32xi8>
// CHECK: %[[MASK:.*]] = arith.cmpi ne, %[[BYTES]]
// CHECK: %[[ANY:.*]] = vector.reduction <or>, %[[MASK]]
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK-DAG: llvm.load %{{.*}} {alignment = 1 : i64} : !llvm.ptr -> vector<32xf32>
// CHECK-DAG: arith.addf {{.*}} : vector<32xf32>
// CHECK-DAG: arith.addi {{.*}} : vector<32xi32>
// CHECK: } else {
// CHECK-NEXT: }
// CHECK: arith.addf {{.*}} : f64
// CHECK-NOT: nest.launch
func.func @masked_mean(%x: !weft.masked<512x4096xf32>) -> !weft.masked<512xf32> {
  %y = weft.mean %x axes = [1] : (!weft.masked<512x4096xf32>) -> !weft.masked<512xf32>
  return %y : !weft.masked<512xf32>
}

// -----

// Each lane has a total of its own, and nothing is added across lanes.
// CHECK-LABEL: weft.graph = "outer_axis"
// CHECK-NOT: vector.shuffle
// CHECK: arith.addf {{.*}} : vector<32xf32>
// CHECK: arith.addf {{.*}} : vector<32xf64>
// CHECK-NOT: vector.shuffle
func.func @outer_axis(%x: tensor<512x65536xf32>) -> tensor<65536xf32> {
  %y = weft.sum %x axes = [0] : (tensor<512x65536xf32>) -> tensor<65536xf32>
  return %y : tensor<65536xf32>
}

// -----

// One long row is cut into chunks: a launch to sweep them, and one to combine their totals.
// CHECK-LABEL: weft.graph = "one_row"
// CHECK: scf.for %{{.*}} = %c0{{[_0-9]*}} to %c2{{[_0-9]*}} step
// CHECK: arith.select %{{.*}}, %c64{{[_0-9]*}}, %c1
// CHECK: nest.launch
func.func @one_row(%x: tensor<16777216xf32>) -> tensor<f32> {
  %y = weft.sum %x : (tensor<16777216xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
