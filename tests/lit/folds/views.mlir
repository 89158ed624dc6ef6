// RUN: weft-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @reshape_same
// CHECK-NEXT: return %arg0
func.func @reshape_same(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.reshape %x to [4, -1] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @reshape_dynamic_stays
// CHECK-NEXT: weft.reshape %arg0
func.func @reshape_dynamic_stays(%x: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %0 = weft.reshape %x to [%n, -1] : (tensor<?x?xf32>, index) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @reshape_twice
// CHECK-NEXT: weft.reshape %arg0 to [2, 8]
// CHECK-NEXT: return
func.func @reshape_twice(%x: tensor<4x4xf32>) -> tensor<2x8xf32> {
  %0 = weft.reshape %x to [16] : (tensor<4x4xf32>) -> tensor<16xf32>
  %1 = weft.reshape %0 to [2, 8] : (tensor<16xf32>) -> tensor<2x8xf32>
  return %1 : tensor<2x8xf32>
}

// CHECK-LABEL: @transpose_identity
// CHECK-NEXT: return %arg0
func.func @transpose_identity(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.transpose %x [0, -1] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @transpose_square_stays
// CHECK-NEXT: weft.transpose %arg0
func.func @transpose_square_stays(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.transpose %x [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @transpose_twice
// CHECK-NEXT: weft.transpose %arg0 [1, 2, 0]
// CHECK-NEXT: return
func.func @transpose_twice(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = weft.transpose %x [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = weft.transpose %0 [0, -1, 1] : (tensor<3x2x4xf32>) -> tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: @transpose_and_back
// CHECK-NEXT: return %arg0
func.func @transpose_and_back(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = weft.transpose %x [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = weft.transpose %0 [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @slice_whole
// CHECK-NEXT: return %arg0
func.func @slice_whole(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.slice %x axes = [0] starts = [0] stops = [3] : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @slice_whole_dynamic
// CHECK-NEXT: return %arg0
func.func @slice_whole_dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = weft.slice %x axes = [0] starts = [0] stops = [9223372036854775807]
      : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @slice_dynamic_stays
// CHECK-NEXT: weft.slice %arg0
func.func @slice_dynamic_stays(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = weft.slice %x axes = [0] starts = [0] stops = [1000] : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @slice_reversed_stays
// CHECK-NEXT: weft.slice %arg0
func.func @slice_reversed_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.slice %x axes = [0] starts = [2] stops = [-4] steps = [-1]
      : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @concat_one
// CHECK-NEXT: return %arg0
func.func @concat_one(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.concat %x axis = 0 : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @concat_dynamic_stays
// CHECK-NEXT: weft.concat %arg0
func.func @concat_dynamic_stays(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = weft.concat %x, %x axis = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @pad_nothing
// CHECK-NEXT: return %arg0
func.func @pad_nothing(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.pad %x low = [0] high = [0] mode = reflect : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @pad_shift_stays
// CHECK-NEXT: weft.pad %arg0
func.func @pad_shift_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.pad %x low = [1] high = [-1] : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @resize_same
// CHECK-NEXT: return %arg0
func.func @resize_same(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.resize %x axes = [1] sizes = [4] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @resize_scale_one
// CHECK-NEXT: return %arg0
func.func @resize_scale_one(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.resize %x axes = [1] scales = [1.0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// The size is the same, but the pixels move.
// CHECK-LABEL: @resize_scale_stays
// CHECK-NEXT: weft.resize %arg0
func.func @resize_scale_stays(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.resize %x axes = [1] scales = [1.2] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// A weight of 0 still carries a NaN to its neighbour.
// CHECK-LABEL: @resize_bilinear_stays
// CHECK-NEXT: weft.resize %arg0
func.func @resize_bilinear_stays(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.resize %x axes = [1] sizes = [4] mode = bilinear : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @resize_crop_stays
// CHECK-NEXT: weft.resize %arg0
func.func @resize_crop_stays(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = weft.resize %x axes = [1] sizes = [4] coordinates = tf_crop_and_resize roi = [0.0, 0.5]
      : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
