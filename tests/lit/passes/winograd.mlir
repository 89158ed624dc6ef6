// RUN: weft-opt %s --weft-pack-convs=target=x86-64-v3 | FileCheck %s
// RUN: weft-opt %s --weft-pack-convs=target=x86-64-v4 | FileCheck %s
// RUN: weft-opt %s --weft-pack-convs=precise | FileCheck %s --check-prefix=PRECISE
// RUN: weft-opt %s --weft-pack-convs=trial=1 | FileCheck %s --check-prefix=TRIAL

// CHECK: weft.packed_conv {{.*}} winograd {{.*}} outputs = array<i64: 4, {{[34]}}>, taps = array<i64: 3, 3>
// PRECISE: weft.packed_conv
// PRECISE-NOT: winograd
// TRIAL: tile_scale = 1 : i64, weft.mark = "f32:1x64x66x66*64x64x3x3"
func.func @main(%x: tensor<1x64x66x66xf32>, %w: tensor<64x64x3x3xf32>) -> tensor<1x64x64x64xf32> {
  %y = weft.conv %x, %w : (tensor<1x64x66x66xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x64x64xf32>
  return %y : tensor<1x64x64x64xf32>
}
