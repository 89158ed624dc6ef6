// RUN: weft-opt %s --weft-decompose --weft-pack-convs=target=znver4 | FileCheck %s
// RUN: weft-opt %s --weft-pipeline=target=znver4 | FileCheck %s --check-prefix=LLVM
// RUN: weft-opt %s --weft-decompose --weft-pack-convs='target=znver4 precise' | FileCheck %s --check-prefix=SINGLE
// RUN: weft-opt %s --weft-decompose --weft-pack-convs=target=sapphirerapids | FileCheck %s --check-prefix=SINGLE

// CHECK: weft.pack_filter {{.*}} pairs {{.*}} -> tensor<1x1x4x16x1x16xf32>
// CHECK: weft.packed_conv {{.*}} lanes = channels pairs
// LLVM: llvm.x86.avx512bf16.dpbf16ps.512
// SINGLE: weft.pack_filter {{.*}} -> tensor<1x1x4x32x1x16xf32>
// SINGLE-NOT: channels pairs
func.func @main(%x: tensor<40x32xbf16>, %y: tensor<32x64xbf16>) -> tensor<40x64xbf16> {
  %z = weft.matmul %x, %y : (tensor<40x32xbf16>, tensor<32x64xbf16>) -> tensor<40x64xbf16>
  return %z : tensor<40x64xbf16>
}
