// Every pass reads its whole input from the IR: stopping after each and resuming from the printed
// text gives what the pipeline gives in one go.

// RUN: weft-opt %s --weft-pipeline | weft-opt --cse > %t.whole
// RUN: weft-opt %s --weft-fusion-stage | weft-opt --weft-schedule-stage | weft-opt --weft-llvm-stage \
// RUN:   | weft-opt --cse > %t.stages
// RUN: weft-opt %s --weft-resolve-sizes | weft-opt --weft-assign-layouts \
// RUN:   | weft-opt --weft-pack-convs | weft-opt --canonicalize --cse | weft-opt --weft-fuse \
// RUN:   | weft-opt --weft-plan-memory | weft-opt --weft-lower-kernels | weft-opt --weft-vectorize \
// RUN:   | weft-opt --weft-expand-for-target | weft-opt --weft-split-entries \
// RUN:   | weft-opt --weft-convert-to-llvm | weft-opt --cse > %t.passes
// RUN: diff %t.whole %t.stages
// RUN: diff %t.whole %t.passes
// RUN: FileCheck %s < %t.whole --implicit-check-not=arith. --implicit-check-not=scf. \
// RUN:   --implicit-check-not=unrealized

// CHECK: llvm.func @prepare(%{{.*}}: !llvm.ptr) -> i32
// CHECK: llvm.func @plan(%{{.*}}: !llvm.ptr) -> i32
// CHECK: llvm.func @run(%{{.*}}: !llvm.ptr) -> i32
func.func @main(%x: tensor<1x3x?x?xui8>, %theta: tensor<1x2x3xf32>, %pads: tensor<1xi64>)
    -> tensor<1x8x?x?xf16> {
  %w = weft.constant dense<0.25> : tensor<8x3x3x3xf32>
  %h = weft.size %x, 2 : tensor<1x3x?x?xui8>
  %left = weft.item %pads[0] : tensor<1xi64> -> index
  %g = weft.affine_grid %theta sizes = [%h, 20] : (tensor<1x2x3xf32>, index) -> tensor<1x?x20x2xf32>
  %s = weft.grid_sample %x, %g : (tensor<1x3x?x?xui8>, tensor<1x?x20x2xf32>) -> tensor<1x3x?x20xf32>
  %p = weft.pad %s low = [0, 0, 1, %left] high = [0, 0, 1, 1] mode = wrap
      : (tensor<1x3x?x20xf32>, index) -> tensor<1x3x?x?xf32>
  %c = weft.conv %p, %w : (tensor<1x3x?x?xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x?x?xf32>
  %y = weft.to %c : (tensor<1x8x?x?xf32>) -> tensor<1x8x?x?xf16>
  return %y : tensor<1x8x?x?xf16>
}
