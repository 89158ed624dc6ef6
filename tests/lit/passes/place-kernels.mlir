// RUN: weft-opt %s --weft-fusion-stage=device=cuda --split-input-file | FileCheck %s

// CHECK-LABEL: @the_host_packs_a_constant_filter
// CHECK: %[[PACKED:.*]] = weft.kernel constant #weft.layout<{{.*}}> in constants
// CHECK: weft.pack_tiles
// CHECK: %[[COPY:.*]] = weft.kernel constant #weft.layout<{{.*}}> on gpu 0 in constants
// CHECK-NEXT: weft.transfer %[[PACKED]] to gpu 0
// CHECK: on gpu 0 in output 0
// CHECK: weft.tiled_conv %{{.*}}, %[[COPY]]
func.func @the_host_packs_a_constant_filter(%x: tensor<4x2xf16>) -> tensor<4x2xf16> {
  %w = weft.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
  %y = weft.matmul %x, %w : (tensor<4x2xf16>, tensor<2x2xf16>) -> tensor<4x2xf16>
  return %y : tensor<4x2xf16>
}

// -----

// CHECK-LABEL: @what_needs_no_input_is_made_where_it_is_read
// CHECK-NOT: weft.transfer
// CHECK: weft.kernel #weft.layout<[0]> in output 0
// CHECK-NOT: weft.transfer
// CHECK: weft.kernel #weft.layout<[0]> on gpu 0 in output 1
// CHECK-NOT: weft.transfer
func.func @what_needs_no_input_is_made_where_it_is_read()
    -> (tensor<8xi32> {weft.device = "cpu"}, tensor<9xi32>) {
  %i = weft.iota sizes = [8] axis = 0 : () -> tensor<8xi32>
  %j = weft.iota sizes = [9] axis = 0 : () -> tensor<9xi32>
  return %i, %j : tensor<8xi32>, tensor<9xi32>
}
