// RUN: weft-opt %s --weft-repack-images | FileCheck %s --implicit-check-not=weft.repack

!image = tensor<1x32x8x8xf32>

// CHECK-LABEL: @many_channels_and_points
// CHECK: %[[IMAGE:.*]] = weft.repack %arg0
// CHECK: weft.grid_sample %[[IMAGE]]
func.func @many_channels_and_points(%x: !image, %g: tensor<1x100x4x2xf32>) -> tensor<1x32x100x4xf32> {
  %y = weft.grid_sample %x, %g : (!image, tensor<1x100x4x2xf32>) -> tensor<1x32x100x4xf32>
  return %y : tensor<1x32x100x4xf32>
}

// CHECK-LABEL: @few_points
func.func @few_points(%x: !image, %g: tensor<1x8x8x2xf32>) -> !image {
  %y = weft.grid_sample %x, %g : (!image, tensor<1x8x8x2xf32>) -> !image
  return %y : !image
}

// CHECK-LABEL: @channels_last_already
func.func @channels_last_already(%x: !image {weft.layout = #weft.layout<[0, 2, 3, 1]>},
                                 %g: tensor<1x100x4x2xf32>) -> tensor<1x32x100x4xf32> {
  %y = weft.grid_sample %x, %g : (!image, tensor<1x100x4x2xf32>) -> tensor<1x32x100x4xf32>
  return %y : tensor<1x32x100x4xf32>
}
