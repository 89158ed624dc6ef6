// RUN: weft-opt %s --weft-fusion-stage | FileCheck %s --implicit-check-not=weft.check \
// RUN:     --implicit-check-not='in arena'

!t = tensor<8x64xf32>
!m = !weft.masked<8x64xf32>

// A mask that is read in every pass, and a hundred times over, is still made where it is read.
// CHECK-LABEL: @lengths_are_never_a_stored_mask
// CHECK: weft.kernel {{.*}} in arena
// CHECK: weft.check
// CHECK: weft.yield {{.*}} : tensor<8x1x1xi32>
// CHECK-NOT: weft.yield {{.*}}xi1>
// CHECK: return
func.func @lengths_are_never_a_stored_mask(%x: tensor<8x100x64xf32>, %n: tensor<8xi64>)
    -> tensor<8x100x64xf32> {
  %a = weft.from_lengths %x, %n axis = 2
      : (tensor<8x100x64xf32>, tensor<8xi64>) -> !weft.masked<8x100x64xf32>
  %p = weft.softmax %a axis = 2 : (!weft.masked<8x100x64xf32>) -> !weft.masked<8x100x64xf32>
  %d = weft.get_data %p : (!weft.masked<8x100x64xf32>) -> tensor<8x100x64xf32>
  return %d : tensor<8x100x64xf32>
}

// CHECK-LABEL: @indices_and_comparisons_are_never_a_stored_mask
// CHECK-NOT: weft.yield {{.*}}xi1>
// CHECK: return
func.func @indices_and_comparisons_are_never_a_stored_mask(%x: tensor<500x64x64xf32>,
    %gate: tensor<64xf32>, %least: tensor<f32>) -> tensor<500x64x64xf32> {
  %i = weft.iota sizes = [64, 1] axis = 0 : () -> tensor<64x1xi32>
  %j = weft.iota sizes = [64] axis = 0 : () -> tensor<64xi32>
  %causal = weft.le %j, %i : (tensor<64xi32>, tensor<64x1xi32>) -> tensor<64x64xi1>
  %open = weft.gt %gate, %least : (tensor<64xf32>, tensor<f32>) -> tensor<64xi1>
  %k = weft.bitwise_and %causal, %open : (tensor<64x64xi1>, tensor<64xi1>) -> tensor<64x64xi1>
  %a = weft.masked_tensor %x, %k
      : (tensor<500x64x64xf32>, tensor<64x64xi1>) -> !weft.masked<500x64x64xf32>
  %p = weft.softmax %a axis = 2 : (!weft.masked<500x64x64xf32>) -> !weft.masked<500x64x64xf32>
  %d = weft.get_data %p : (!weft.masked<500x64x64xf32>) -> tensor<500x64x64xf32>
  return %d : tensor<500x64x64xf32>
}

// CHECK-LABEL: @the_first_pass_alone_checks
// CHECK: weft.check
// CHECK: weft.reduce max
// CHECK: return
func.func @the_first_pass_alone_checks(%x: !m, %y: !m) -> !t {
  %a = weft.add %x, %y : (!m, !m) -> !m
  %p = weft.softmax %a axis = 1 : (!m) -> !m
  %d = weft.get_data %p : (!m) -> !t
  return %d : !t
}

// CHECK-LABEL: @a_slice_hides_no_difference
// CHECK: weft.kernel {{.*}} in arena {{.*}} "its check must see every element"
// CHECK: weft.check
func.func @a_slice_hides_no_difference(%x: !m, %y: !m) -> tensor<1x64xf32> {
  %a = weft.add %x, %y : (!m, !m) -> !m
  %s = weft.slice %a axes = [0] starts = [0] stops = [1] : (!m) -> !weft.masked<1x64xf32>
  %d = weft.get_data %s : (!weft.masked<1x64xf32>) -> tensor<1x64xf32>
  return %d : tensor<1x64xf32>
}

// CHECK-LABEL: @a_product_skips_masked_rows
// CHECK: weft.kernel {{.*}} in arena
// CHECK: weft.pack_filter
// CHECK: weft.kernel {{.*}} in output
// CHECK: weft.packed_conv {{.*}} needed
func.func @a_product_skips_masked_rows(%x: !t, %k: tensor<8x1xi1>, %w: tensor<64x64xf32>) -> !t {
  %a = weft.masked_tensor %x, %k : (!t, tensor<8x1xi1>) -> !m
  %p = weft.matmul %a, %w : (!m, tensor<64x64xf32>) -> !m
  %d = weft.get_data %p : (!m) -> !t
  return %d : !t
}

// The product has no element at all if %z has no rows, so its kernel cannot be the one that checks.
// CHECK-LABEL: @an_empty_reader_hides_no_difference
// CHECK: weft.kernel {{.*}} in output 0
// CHECK: weft.kernel {{.*}} in output 1
// CHECK: weft.check
func.func @an_empty_reader_hides_no_difference(%x: !weft.masked<4xf32>, %y: !weft.masked<4xf32>,
    %z: tensor<?x1xf32>) -> (tensor<?x4xf32>, tensor<4xf32>) {
  %s = weft.add %x, %y : (!weft.masked<4xf32>, !weft.masked<4xf32>) -> !weft.masked<4xf32>
  %p = weft.mul %s, %z : (!weft.masked<4xf32>, tensor<?x1xf32>) -> !weft.masked<?x4xf32>
  %a = weft.get_data %p : (!weft.masked<?x4xf32>) -> tensor<?x4xf32>
  %b = weft.get_data %s : (!weft.masked<4xf32>) -> tensor<4xf32>
  return %a, %b : tensor<?x4xf32>, tensor<4xf32>
}
