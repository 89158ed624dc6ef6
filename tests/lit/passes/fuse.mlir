// RUN: weft-opt %s --weft-fuse | FileCheck %s
// RUN: weft-opt %s --weft-fuse=enabled=false | FileCheck %s --check-prefix=OFF

!image = tensor<1x4x16x16xf32>
!filter = tensor<4x4x1x1xf32>
!grid = tensor<1x16x16x2xf32>

// CHECK-LABEL: @resize_pad_conv
// CHECK-NEXT: weft.kernel {{.*}} "it is output 'output0'"
// CHECK-NEXT: weft.to
// CHECK-NEXT: weft.resize
// CHECK-NEXT: weft.pad
// CHECK-NEXT: weft.conv
// CHECK-NEXT: weft.abs
// CHECK-NEXT: weft.yield
// OFF-LABEL: @resize_pad_conv
// OFF-COUNT-4: "fusion is off"
// OFF: "it is output 'output0'"
func.func @resize_pad_conv(%x: tensor<1x4x8x8xui8>, %w: tensor<4x4x3x3xf32>) -> !image {
  %f = weft.to %x : (tensor<1x4x8x8xui8>) -> tensor<1x4x8x8xf32>
  %r = weft.resize %f axes = [2, 3] scales = [2.0, 2.0] mode = bilinear
      : (tensor<1x4x8x8xf32>) -> !image
  %p = weft.pad %r low = [0, 0, 1, 1] high = [0, 0, 1, 1] mode = reflect
      : (!image) -> tensor<1x4x18x18xf32>
  %c = weft.conv %p, %w : (tensor<1x4x18x18xf32>, tensor<4x4x3x3xf32>) -> !image
  %y = weft.abs %c : (!image) -> !image
  return %y : !image
}

// CHECK-LABEL: @affine_grid_into_grid_sample
// CHECK-NEXT: weft.kernel
// CHECK-NEXT: weft.affine_grid
// CHECK-NEXT: weft.grid_sample
// CHECK-NEXT: weft.yield
func.func @affine_grid_into_grid_sample(%x: !image, %theta: tensor<1x2x3xf32>) -> !image {
  %g = weft.affine_grid %theta sizes = [16, 16] : (tensor<1x2x3xf32>) -> !grid
  %y = weft.grid_sample %x, %g : (!image, !grid) -> !image
  return %y : !image
}

// CHECK-LABEL: @sampler_of_a_sampler
// CHECK-NEXT: weft.kernel {{.*}} "inlined, each element would be computed 4.0 times"
// CHECK: weft.kernel {{.*}} "it is output 'output0'"
func.func @sampler_of_a_sampler(%x: !image, %g: !grid) -> !image {
  %once = weft.grid_sample %x, %g : (!image, !grid) -> !image
  %twice = weft.grid_sample %once, %g : (!image, !grid) -> !image
  return %twice : !image
}

// A cheap map is computed in each kernel that reads it.
// CHECK-LABEL: @recomputed
// CHECK-NEXT: weft.kernel
// CHECK-NEXT: weft.neg
// CHECK-NEXT: weft.abs
// CHECK: weft.kernel
// CHECK-NEXT: weft.neg
// CHECK-NEXT: weft.mul
func.func @recomputed(%x: !image) -> (!image, !image) {
  %n = weft.neg %x : (!image) -> !image
  %a = weft.abs %n : (!image) -> !image
  %b = weft.mul %n, %n : (!image, !image) -> !image
  return %a, %b : !image, !image
}

// The maps between two anchors go into the first one's stores.
// CHECK-LABEL: @two_convs
// CHECK-NEXT: weft.kernel {{.*}} "it comes from an anchor's loops, and its reader may not
// CHECK-NEXT: weft.conv
// CHECK-NEXT: weft.abs
// CHECK-NEXT: weft.mul
// CHECK-NEXT: weft.yield
// CHECK: weft.kernel
// CHECK-NEXT: weft.conv
func.func @two_convs(%x: !image, %w: !filter) -> !image {
  %c = weft.conv %x, %w : (!image, !filter) -> !image
  %a = weft.abs %c : (!image) -> !image
  %m = weft.mul %c, %a : (!image, !image) -> !image
  %y = weft.conv %m, %w : (!image, !filter) -> !image
  return %y : !image
}

// CHECK-LABEL: @one_anchor_in_a_kernel
// CHECK-NEXT: weft.kernel {{.*}} has an anchor already"
func.func @one_anchor_in_a_kernel(%x: !image, %v: !filter, %w: !filter) -> !image {
  %a = weft.conv %x, %v : (!image, !filter) -> !image
  %b = weft.conv %x, %w : (!image, !filter) -> !image
  %y = weft.add %a, %b : (!image, !image) -> !image
  return %y : !image
}

// CHECK-LABEL: @read_beside_its_transpose
// CHECK-NEXT: weft.kernel {{.*}} is read in 2 places"
// CHECK-NEXT: weft.conv
// CHECK-NEXT: weft.yield
func.func @read_beside_its_transpose(%x: !image, %w: !filter) -> !image {
  %c = weft.conv %x, %w : (!image, !filter) -> !image
  %t = weft.transpose %c [0, 1, 3, 2] : (!image) -> !image
  %y = weft.add %c, %t : (!image, !image) -> !image
  return %y : !image
}

// CHECK-LABEL: @epilogue_through_axes_of_size_one
// CHECK-NEXT: weft.kernel
// CHECK-NEXT: weft.conv
// CHECK-NEXT: weft.reshape
// CHECK-NEXT: weft.to
func.func @epilogue_through_axes_of_size_one(%x: !image, %w: !filter) -> tensor<4x16x1x16xui8> {
  %c = weft.conv %x, %w : (!image, !filter) -> !image
  %r = weft.reshape %c to [4, 16, 1, 16] : (!image) -> tensor<4x16x1x16xf32>
  %y = weft.to %r : (tensor<4x16x1x16xf32>) -> tensor<4x16x1x16xui8>
  return %y : tensor<4x16x1x16xui8>
}

// CHECK-LABEL: @work_on_constants
// CHECK: weft.kernel constant {{.*}} "it depends on constants alone"
// CHECK-NEXT: weft.abs
func.func @work_on_constants(%x: tensor<8x2xf32>) -> tensor<8x2xf32> {
  %c = weft.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %a = weft.abs %c : (tensor<2xf32>) -> tensor<2xf32>
  %y = weft.mul %x, %a : (tensor<8x2xf32>, tensor<2xf32>) -> tensor<8x2xf32>
  return %y : tensor<8x2xf32>
}

// CHECK-LABEL: @input_as_output
// CHECK-NEXT: weft.kernel
// CHECK-NEXT: weft.to %arg0 copy
func.func @input_as_output(%x: !image) -> !image {
  return %x : !image
}

// CHECK-LABEL: @work_on_a_splat
// CHECK-NOT: weft.kernel constant
func.func @work_on_a_splat(%x: !image) -> !image {
  %c = weft.constant dense<1.0> : !image
  %n = weft.neg %c : (!image) -> !image
  %y = weft.add %x, %n : (!image, !image) -> !image
  return %y : !image
}

// CHECK-LABEL: @filter_joined_from_constants
// CHECK: weft.kernel constant {{.*}} "an anchor reads it from memory"
// CHECK-NEXT: weft.concat
// CHECK-NEXT: weft.neg
func.func @filter_joined_from_constants(%x: !image) -> tensor<1x8x16x16xf32> {
  %a = weft.constant dense<1.0> : !filter
  %b = weft.constant dense<2.0> : !filter
  %both = weft.concat %a, %b axis = 0 : (!filter, !filter) -> tensor<8x4x1x1xf32>
  %w = weft.neg %both : (tensor<8x4x1x1xf32>) -> tensor<8x4x1x1xf32>
  %y = weft.conv %x, %w : (!image, tensor<8x4x1x1xf32>) -> tensor<1x8x16x16xf32>
  return %y : tensor<1x8x16x16xf32>
}

// The transpose is read twice, but costs nothing once the sampler before it is stored.
// CHECK-LABEL: @a_view_of_a_stored_value_is_not_copied
// CHECK: weft.kernel {{.*}} "inlined, each element
// CHECK-NEXT: weft.grid_sample
// CHECK-NEXT: weft.yield
// CHECK-NOT: "inlined, each element
// CHECK: return
func.func @a_view_of_a_stored_value_is_not_copied(%x: !image, %g: !grid) -> (!image, !image, !image) {
  %s = weft.grid_sample %x, %g : (!image, !grid) -> !image
  %t = weft.transpose %s [0, 1, 3, 2] : (!image) -> !image
  %a = weft.abs %t : (!image) -> !image
  %b = weft.neg %t : (!image) -> !image
  %c = weft.neg %s : (!image) -> !image
  return %a, %b, %c : !image, !image, !image
}

// Together these take far more instructions than a chain may.
// CHECK-LABEL: @costly_ops_side_by_side
// CHECK-NEXT: weft.kernel {{.*}} "it is output 'output0'"
func.func @costly_ops_side_by_side(%x: !image, %g: !grid) -> tensor<7x4x16x16xf32> {
  %0 = weft.grid_sample %x, %g mode = bicubic padding = zeros : (!image, !grid) -> !image
  %1 = weft.grid_sample %x, %g mode = bicubic padding = border : (!image, !grid) -> !image
  %2 = weft.grid_sample %x, %g mode = bicubic padding = reflection : (!image, !grid) -> !image
  %3 = weft.grid_sample %x, %g mode = bicubic padding = zeros align_corners
      : (!image, !grid) -> !image
  %4 = weft.grid_sample %x, %g mode = bicubic padding = border align_corners
      : (!image, !grid) -> !image
  %5 = weft.grid_sample %x, %g mode = bicubic padding = reflection align_corners
      : (!image, !grid) -> !image
  %6 = weft.grid_sample %x, %g mode = bicubic : (!image, !grid) -> !image
  %y = weft.concat %0, %1, %2, %3, %4, %5, %6 axis = 0
      : (!image, !image, !image, !image, !image, !image, !image) -> tensor<7x4x16x16xf32>
  return %y : tensor<7x4x16x16xf32>
}

// CHECK-LABEL: @long_chain
// CHECK-NEXT: weft.kernel {{.*}} "its reader's kernel is at its limit of instructions in one chain"
// CHECK-NEXT: weft.pow
// CHECK-NEXT: weft.yield
// CHECK: weft.kernel {{.*}} "it is output 'output0'"
func.func @long_chain(%x: !image, %y: !image) -> !image {
  %0 = weft.pow %x, %y : (!image, !image) -> !image
  %1 = weft.pow %0, %y : (!image, !image) -> !image
  %2 = weft.pow %1, %y : (!image, !image) -> !image
  %3 = weft.pow %2, %y : (!image, !image) -> !image
  %4 = weft.pow %3, %y : (!image, !image) -> !image
  %5 = weft.pow %4, %y : (!image, !image) -> !image
  %6 = weft.pow %5, %y : (!image, !image) -> !image
  %7 = weft.pow %6, %y : (!image, !image) -> !image
  %8 = weft.pow %7, %y : (!image, !image) -> !image
  %9 = weft.pow %8, %y : (!image, !image) -> !image
  %10 = weft.pow %9, %y : (!image, !image) -> !image
  %11 = weft.pow %10, %y : (!image, !image) -> !image
  %12 = weft.pow %11, %y : (!image, !image) -> !image
  return %12 : !image
}
