// RUN: weft-opt %s --weft-decompose --weft-stage-pools --canonicalize | FileCheck %s

!image = tensor<1x4x14x14xf32>

// CHECK-LABEL: @overlapping
// CHECK: weft.window_reduce max {{.*}} window [3, 3] strides [1, 1]
func.func @overlapping(%x: !image) -> tensor<1x4x12x12xf32> {
  %y = weft.max_pool %x window = [3, 3] strides = [1, 1] : (!image) -> tensor<1x4x12x12xf32>
  return %y : tensor<1x4x12x12xf32>
}

// CHECK-LABEL: @small_windows_stay_a_map
// CHECK: weft.reduce max {{.*}} unrolled
func.func @small_windows_stay_a_map(%x: !image) -> tensor<1x4x7x7xf32> {
  %y = weft.max_pool %x window = [2, 2] : (!image) -> tensor<1x4x7x7xf32>
  return %y : tensor<1x4x7x7xf32>
}

// CHECK-LABEL: @one_window_is_a_reduction
// CHECK: weft.reduce add
func.func @one_window_is_a_reduction(%x: !image) -> tensor<1x4x1x1xf32> {
  %y = weft.avg_pool %x window = [14, 14] : (!image) -> tensor<1x4x1x1xf32>
  return %y : tensor<1x4x1x1xf32>
}
