// RUN: weft-opt %s --weft-fusion-stage=target=x86-64-v3 | FileCheck %s

!thin = tensor<1x8x20x20xf32>
!wide = tensor<1x32x20x20xf32>
!first = tensor<32x8x1x1xf32>
!second = tensor<32x1x3x3xf32>

// CHECK-LABEL: @pair
// CHECK: weft.kernel {{.*}} in tile 0 group [[GROUP:[0-9]+]]
// CHECK: weft.packed_conv {{.*}} lanes = channels
// CHECK: weft.kernel {{.*}} in output 0 group [[GROUP]]
// CHECK: weft.packed_conv {{.*}} lanes = groups
func.func @pair(%x: !thin, %a: !first, %b: !second) -> !wide {
  %y = weft.conv %x, %a : (!thin, !first) -> !wide
  %z = weft.conv %y, %b padding = same groups = 32 : (!wide, !second) -> !wide
  return %z : !wide
}

// CHECK-LABEL: @another_reader
// CHECK-NOT: group {{[0-9]+}} rows
func.func @another_reader(%x: !thin, %a: !first, %b: !second) -> !wide {
  %y = weft.conv %x, %a : (!thin, !first) -> !wide
  %z = weft.conv %y, %b padding = same groups = 32 : (!wide, !second) -> !wide
  %s = weft.add %z, %y : (!wide, !wide) -> !wide
  return %s : !wide
}
