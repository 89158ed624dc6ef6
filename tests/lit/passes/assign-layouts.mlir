// RUN: weft-opt %s --weft-assign-layouts | FileCheck %s

!image = tensor<1x3x8x8xf32>

// CHECK-LABEL: @channels_last_in_and_out
// CHECK-SAME: -> (tensor<1x3x8x8xf32> {weft.layout = #weft.layout<[0, 2, 3, 1]>})
func.func @channels_last_in_and_out(%x: !image {weft.layout = #weft.layout<[0, 2, 3, 1]>},
                                    %bias: tensor<1x3x1x1xf32>) -> !image {
  %y = weft.add %bias, %x : (tensor<1x3x1x1xf32>, !image) -> !image
  return %y : !image
}

// CHECK-LABEL: @asked_for_by_to
// CHECK-SAME: -> (tensor<1x3x8x8xf32> {weft.layout = #weft.layout<[0, 2, 3, 1]>})
func.func @asked_for_by_to(%x: !image) -> !image {
  %last = weft.to %x memory_format = channels_last : (!image) -> !image
  %y = weft.neg %last : (!image) -> !image
  return %y : !image
}

// CHECK-LABEL: @a_transpose_is_carried_out
// CHECK-SAME: -> (tensor<1x3x8x8xf32> {weft.layout = #weft.layout<[0, 1, 2, 3]>})
func.func @a_transpose_is_carried_out(%x: tensor<1x8x8x3xf32>) -> !image {
  %y = weft.transpose %x [0, 3, 1, 2] : (tensor<1x8x8x3xf32>) -> !image
  return %y : !image
}

// CHECK-LABEL: @declared_layout_stays
// CHECK-SAME: {weft.layout = #weft.layout<[3, 2, 1, 0], strided>}
func.func @declared_layout_stays(%x: !image)
    -> (!image {weft.layout = #weft.layout<[3, 2, 1, 0], strided>}) {
  %y = weft.neg %x : (!image) -> !image
  return %y : !image
}
