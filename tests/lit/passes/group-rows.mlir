// RUN: weft-opt %s --weft-fusion-stage | FileCheck %s --implicit-check-not=weft.kernel
// RUN: weft-opt %s --weft-fusion-stage=fuse=false | FileCheck %s --check-prefix=OFF

!t = tensor<64x64xf32>
!column = tensor<64x1xf32>

// CHECK-LABEL: @softmax
// CHECK: weft.kernel {{.*}} in tile 0 group 0 rows [0, -1]
// CHECK: weft.reduce max
// CHECK: weft.kernel {{.*}} in tile 0 group 0 rows [0, 1]
// CHECK: weft.exp
// CHECK: weft.kernel {{.*}} in tile 0 group 0 rows [0, -1]
// CHECK: weft.reduce add
// CHECK: weft.kernel {{.*}} in output 0 group 0 rows [0, 1]
// OFF-LABEL: @softmax
// OFF: in arena {{[0-9]}} group 0
// OFF: in arena {{[0-9]}} group 1
func.func @softmax(%x: !t) -> !t {
  %p = weft.softmax %x axis = 1 : (!t) -> !t
  return %p : !t
}

// CHECK-LABEL: @two_outputs_in_one_sweep
// CHECK: weft.kernel {{.*}} in output 0 group 0 rows [-1, 0]
// CHECK: weft.kernel {{.*}} in output 1 group 0 rows [-1, 0]
func.func @two_outputs_in_one_sweep(%x: !t) -> (tensor<64xf32>, tensor<64xf32>) {
  %a = weft.amin %x axes = [0] : (!t) -> tensor<64xf32>
  %b = weft.amax %x axes = [0] : (!t) -> tensor<64xf32>
  return %a, %b : tensor<64xf32>, tensor<64xf32>
}

// CHECK-LABEL: @other_axes_are_other_rows
// CHECK: weft.kernel {{.*}} in arena 0 group 0
// CHECK: weft.kernel {{.*}} in output 0 group 1
func.func @other_axes_are_other_rows(%x: !t) -> tensor<64xf32> {
  %a = weft.amax %x axes = [1] keepdim : (!t) -> !column
  %d = weft.sub %x, %a : (!t, !column) -> !t
  %s = weft.sum %d axes = [0] : (!t) -> tensor<64xf32>
  return %s : tensor<64xf32>
}

// Each row of the result needs the sums of all the rows.
// CHECK-LABEL: @a_read_across_the_rows
// CHECK: weft.kernel {{.*}} in arena 0 group 0
// CHECK: weft.kernel {{.*}} in output 0 because
func.func @a_read_across_the_rows(%x: !t) -> !t {
  %s = weft.sum %x axes = [1] : (!t) -> tensor<64xf32>
  %d = weft.sub %x, %s : (!t, tensor<64xf32>) -> !t
  return %d : !t
}

// CHECK-LABEL: @a_costly_map_stays_in_cache
// CHECK: weft.kernel {{.*}} in tile 0 group 0 rows [-1, -1, 2, 3]
// CHECK: weft.grid_sample
// CHECK: weft.kernel {{.*}} in tile 0 group 0 rows [-1, -1, 2, -1]
// CHECK: weft.kernel {{.*}} in output 0 group 0 rows [-1, -1, 2, 3]
func.func @a_costly_map_stays_in_cache(%x: tensor<1x1x64x64xf32>, %g: tensor<1x64x64x2xf32>)
    -> tensor<1x1x64x64xf32> {
  %y = weft.grid_sample %x, %g : (tensor<1x1x64x64xf32>, tensor<1x64x64x2xf32>) -> tensor<1x1x64x64xf32>
  %a = weft.amax %y axes = [3] keepdim : (tensor<1x1x64x64xf32>) -> tensor<1x1x64x1xf32>
  %d = weft.div %y, %a : (tensor<1x1x64x64xf32>, tensor<1x1x64x1xf32>) -> tensor<1x1x64x64xf32>
  return %d : tensor<1x1x64x64xf32>
}

// CHECK-LABEL: @a_short_sum_is_a_map
// CHECK: weft.kernel {{.*}} in output 0 because
// CHECK: weft.reduce add {{.*}} unrolled
func.func @a_short_sum_is_a_map(%x: tensor<64x3xf32>) -> tensor<64xf32> {
  %s = weft.sum %x axes = [1] : (tensor<64x3xf32>) -> tensor<64xf32>
  return %s : tensor<64xf32>
}

// CHECK-LABEL: @an_axis_declared_away
// CHECK: weft.kernel {{.*}} in output 0 group 0 rows [-1, -1]
func.func @an_axis_declared_away(%x: tensor<?x64xf32>) -> tensor<f32> {
  %s = weft.sum %x axes = [1] : (tensor<?x64xf32>) -> tensor<1xf32>
  %r = weft.reshape %s to [] : (tensor<1xf32>) -> tensor<f32>
  return %r : tensor<f32>
}
