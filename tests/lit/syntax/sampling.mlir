// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @grid_sample
func.func @grid_sample(%x: tensor<1x3x8x8xf32>, %g: tensor<1x4x4x2xf32>) {
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 :
  %0 = weft.grid_sample %x, %g : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 :
  %1 = weft.grid_sample %x, %g mode = bilinear padding = zeros grid_kind = normalized
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 mode = nearest padding = border align_corners :
  %2 = weft.grid_sample %x, %g mode = nearest padding = border align_corners
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 mode = bicubic padding = reflection grid_kind = pixels :
  %3 = weft.grid_sample %x, %g mode = bicubic padding = reflection grid_kind = pixels
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 padding = wrap grid_kind = flow :
  %4 = weft.grid_sample %x, %g grid_kind = flow padding = wrap
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 fill = 5.000000e-01 :
  %5 = weft.grid_sample %x, %g fill = 0.5
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 fill = 0x7FF8000000000000 :
  %6 = weft.grid_sample %x, %g fill = 0x7FF8000000000000
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
  return
}

// CHECK-LABEL: @grid_sample_volume
func.func @grid_sample_volume(%x: tensor<?x1x?x?x?xui8>, %g: tensor<2x?x4x4x3xf16>) {
  // CHECK-NEXT: weft.grid_sample %arg0, %arg1 :
  %0 = weft.grid_sample %x, %g
      : (tensor<?x1x?x?x?xui8>, tensor<2x?x4x4x3xf16>) -> tensor<2x1x?x4x4xf32>
  return
}

// CHECK-LABEL: @affine_grid
func.func @affine_grid(%t: tensor<1x2x3xf32>, %u: tensor<?x3x4xf64>, %n: index) {
  // CHECK-NEXT: weft.affine_grid %arg0 sizes = [8, 9] :
  %0 = weft.affine_grid %t sizes = [8, 9] : (tensor<1x2x3xf32>) -> tensor<1x8x9x2xf32>
  // CHECK-NEXT: weft.affine_grid %arg1 sizes = [2, %arg2, 4] align_corners :
  %1 = weft.affine_grid %u sizes = [2, %n, 4] align_corners
      : (tensor<?x3x4xf64>, index) -> tensor<?x2x?x4x3xf64>
  return
}

// CHECK-LABEL: @resize
func.func @resize(%x: tensor<4x4xf32>, %n: index, %s: f64) {
  // CHECK-NEXT: weft.resize %arg0 axes = [0, -1] sizes = [%arg1, 8] mode = bilinear :
  %0 = weft.resize %x axes = [0, -1] sizes = [%n, 8] mode = bilinear
      : (tensor<4x4xf32>, index) -> tensor<?x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [0, 1] scales = [%arg2, 1.500000e+00] :
  %1 = weft.resize %x axes = [0, 1] scales = [%s, 1.5] : (tensor<4x4xf32>, f64) -> tensor<?x6xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] scales = [0.33333333333333331] :
  %2 = weft.resize %x axes = [1] scales = [0.33333333333333331]
      : (tensor<4x4xf32>) -> tensor<4x1xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] :
  %3 = weft.resize %x axes = [1] sizes = [8] mode = nearest coordinates = half_pixel
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] :
  %4 = weft.resize %x axes = [1] sizes = [8] rounding = round_prefer_floor
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] coordinates = half_pixel_symmetric :
  %5 = weft.resize %x axes = [1] sizes = [8] coordinates = half_pixel_symmetric
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] coordinates = pytorch_half_pixel :
  %6 = weft.resize %x axes = [1] sizes = [8] coordinates = pytorch_half_pixel
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] coordinates = align_corners :
  %7 = weft.resize %x axes = [1] sizes = [8] coordinates = align_corners
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] coordinates = asymmetric :
  %8 = weft.resize %x axes = [1] sizes = [8] coordinates = asymmetric
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] rounding = round_prefer_ceil :
  %9 = weft.resize %x axes = [1] sizes = [8] rounding = round_prefer_ceil
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] rounding = floor :
  %10 = weft.resize %x axes = [1] sizes = [8] rounding = floor
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] rounding = ceil :
  %11 = weft.resize %x axes = [1] sizes = [8] rounding = ceil
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [8] coordinates = tf_crop_and_resize
  // CHECK-SAME: roi = [2.500000e-01, 1.000000e+00] fill = 2.000000e+00 :
  %12 = weft.resize %x axes = [1] sizes = [8] coordinates = tf_crop_and_resize
      roi = [0.25, 1.0] fill = 2.0
      : (tensor<4x4xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: weft.resize %arg0 axes = [1] sizes = [3] scales = [6.250000e-01] mode = bicubic
  // CHECK-SAME: cubic_a = -0.5 exclude_outside antialias :
  %13 = weft.resize %x axes = [1] sizes = [3] scales = [0.625] mode = bicubic antialias
      exclude_outside cubic_a = -0.5 : (tensor<4x4xf32>) -> tensor<4x3xf32>
  return
}
