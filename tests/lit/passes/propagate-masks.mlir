// RUN: weft-opt %s --weft-propagate-masks | FileCheck %s --implicit-check-not='!weft.masked' \
// RUN:     --implicit-check-not=weft.check

!t = tensor<8x64xf32>
!b = tensor<8x64xi1>
!m = !weft.masked<8x64xf32>
!rows = !weft.masked<8xf32>

// CHECK-LABEL: @a_chain_carries_one_mask
// CHECK-SAME: %[[X:[^:]*]]: tensor<8x64xf32> {weft.name = "input0"
// CHECK-SAME: %[[M:[^:]*]]: tensor<8x64xi1> {weft.mask, weft.name = "input0.mask"
// CHECK-NEXT: %[[ZERO:.*]] = weft.constant
// CHECK-NEXT: %[[A:.*]] = weft.exp %[[X]]
// CHECK-NEXT: %[[B:.*]] = weft.mul %[[A]], %[[X]]
// CHECK-NEXT: %[[C:.*]] = weft.add %[[B]], %arg2
// CHECK-NEXT: %[[DATA:.*]] = weft.where %[[M]], %[[C]], %[[ZERO]]
// CHECK-NEXT: return %[[DATA]], %[[M]]
func.func @a_chain_carries_one_mask(%x: !m, %y: !t) -> !m {
  %a = weft.exp %x : (!m) -> !m
  %b = weft.mul %a, %x : (!m, !m) -> !m
  %c = weft.add %b, %y : (!m, !t) -> !m
  return %c : !m
}

// CHECK-LABEL: @masks_moved_alike_are_equal
// CHECK: %[[M:.*]] = weft.transpose %arg2
// CHECK-NOT: weft.transpose %arg2
// CHECK: return %{{.*}}, %[[M]]
func.func @masks_moved_alike_are_equal(%x: !t, %y: !t, %k: !b) -> !weft.masked<64x8xf32> {
  %a = weft.masked_tensor %x, %k : (!t, !b) -> !m
  %b = weft.masked_tensor %y, %k : (!t, !b) -> !m
  %c = weft.transpose %a [1, 0] : (!m) -> !weft.masked<64x8xf32>
  %d = weft.transpose %b [1, 0] : (!m) -> !weft.masked<64x8xf32>
  %e = weft.add %c, %d : (!weft.masked<64x8xf32>, !weft.masked<64x8xf32>) -> !weft.masked<64x8xf32>
  return %e : !weft.masked<64x8xf32>
}

// CHECK-LABEL: @other_masks_are_checked_once
// CHECK: %[[SAME:.*]] = weft.eq %arg1, %arg3
// CHECK: %[[M:.*]] = weft.check %arg1, %[[SAME]], "{{.*}}'weft.add' op masks differ
// CHECK: return %{{.*}}, %[[M]]
func.func @other_masks_are_checked_once(%x: !m, %y: !m) -> !m {
  %a = weft.add %x, %y : (!m, !m) -> !m
  %b = weft.mul %y, %x : (!m, !m) -> !m
  %c = weft.sub %a, %b : (!m, !m) -> !m
  %d = weft.div %c, %y : (!m, !m) -> !m
  return %d : !m
}

// CHECK-LABEL: @intersection_and_union
// CHECK: %[[BOTH:.*]] = weft.bitwise_and %arg1, %arg3
// CHECK: %[[EITHER:.*]] = weft.bitwise_or %arg1, %arg3
// CHECK: return %{{.*}}, %[[BOTH]], %{{.*}}, %[[EITHER]]
func.func @intersection_and_union(%x: !m, %y: !m) -> (!m, !m) {
  %a = weft.add %x, %y masks = intersection : (!m, !m) -> !m
  %b = weft.add %x, %y masks = union : (!m, !m) -> !m
  return %a, %b : !m, !m
}

// CHECK-LABEL: @an_all_true_mask_vanishes
// CHECK-NOT: xi1>
// CHECK: weft.reduce add %arg0
// CHECK-NOT: xi1>
// CHECK: return
func.func @an_all_true_mask_vanishes(%x: !t) -> tensor<8xf32> {
  %k = weft.constant dense<true> : !b
  %a = weft.masked_tensor %x, %k : (!t, !b) -> !m
  %s = weft.mean %a axes = [1] : (!m) -> !rows
  %d = weft.get_data %s : (!rows) -> tensor<8xf32>
  return %d : tensor<8xf32>
}

// CHECK-LABEL: @an_all_false_mask_folds
// CHECK-NEXT: %[[ZERO:.*]] = weft.constant dense<0.0
// CHECK-NEXT: %[[DATA:.*]] = weft.broadcast_to %[[ZERO]]
// CHECK-NEXT: return %[[DATA]]
func.func @an_all_false_mask_folds(%x: !t) -> tensor<8xf32> {
  %k = weft.constant dense<false> : !b
  %a = weft.masked_tensor %x, %k : (!t, !b) -> !m
  %e = weft.exp %a : (!m) -> !m
  %s = weft.var %e axes = [1] : (!m) -> !rows
  %d = weft.get_data %s : (!rows) -> tensor<8xf32>
  return %d : tensor<8xf32>
}

// CHECK-LABEL: @a_broadcast_mask_stays_small
// CHECK-NOT: weft.broadcast_to
// CHECK: weft.reduce add %{{.*}} : (tensor<64x1x1xi32>) -> tensor<1x1x1xi64>
// CHECK-NOT: weft.broadcast_to
// CHECK: return
func.func @a_broadcast_mask_stays_small(%x: !t, %k: tensor<64xi1>) -> tensor<2x4xf32> {
  %a = weft.masked_tensor %x, %k : (!t, tensor<64xi1>) -> !m
  %t = weft.transpose %a [1, 0] : (!m) -> !weft.masked<64x8xf32>
  %r = weft.reshape %t to [64, 2, 4] : (!weft.masked<64x8xf32>) -> !weft.masked<64x2x4xf32>
  %s = weft.mean %r axes = [0] : (!weft.masked<64x2x4xf32>) -> !weft.masked<2x4xf32>
  %d = weft.get_data %s : (!weft.masked<2x4xf32>) -> tensor<2x4xf32>
  return %d : tensor<2x4xf32>
}

// CHECK-LABEL: @counts_are_shared
// CHECK: weft.reduce add %{{.*}} -> tensor<8x1xi64>
// CHECK-NOT: weft.reduce add %{{.*}} -> tensor<8x1xi64>
// CHECK: return
func.func @counts_are_shared(%x: !m) -> (!rows, !rows, !rows) {
  %e = weft.exp %x : (!m) -> !m
  %a = weft.mean %x axes = [1] : (!m) -> !rows
  %b = weft.var %e axes = [-1] : (!m) -> !rows
  %c = weft.amax %x axes = [1] : (!m) -> !rows
  return %a, %b, %c : !rows, !rows, !rows
}

// CHECK-LABEL: @a_mask_taken_out_and_put_back_is_the_same
// CHECK-NOT: weft.broadcast_to
// CHECK: weft.where %arg2
func.func @a_mask_taken_out_and_put_back_is_the_same(%x: !t, %y: !t, %k: tensor<8x1xi1>) -> !t {
  %a = weft.masked_tensor %x, %k : (!t, tensor<8x1xi1>) -> !m
  %whole = weft.get_mask %a : (!m) -> !b
  %b = weft.masked_tensor %y, %whole : (!t, !b) -> !m
  %c = weft.add %a, %b : (!m, !m) -> !m
  %d = weft.get_data %c : (!m) -> !t
  return %d : !t
}
