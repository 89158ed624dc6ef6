// RUN: weft-opt %s --split-input-file --weft-fusion-stage=target=x86-64-v3 \
// RUN:   --weft-lower-kernels=target=x86-64-v3 | FileCheck %s
// RUN: not weft-opt %s --split-input-file --weft-lower-kernels 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: must go through weft-fuse and weft-plan-memory first

// CHECK-LABEL: weft.graph = "pad"
// CHECK: nest.for_each {{.*}} least [10] usual [10] narrow {
// CHECK: nest.fold reflect
// CHECK: nest.load
// CHECK: nest.store
// CHECK-NOT: nest.for_each
func.func @pad(%x: tensor<8xf32>) -> tensor<10xf32> {
  %y = weft.pad %x low = [1] high = [1] mode = reflect : (tensor<8xf32>) -> tensor<10xf32>
  return %y : tensor<10xf32>
}

// -----

// An input that may be empty is not read unless the index is inside it.
// CHECK-LABEL: weft.graph = "pad_of_any_size"
// CHECK: nest.for_each {{.*}} narrow {
// CHECK: } else {
// CHECK: nest.for_each {{.*}} scalar {
// CHECK: %[[INSIDE:.*]] = nest.inside
// CHECK: scf.if %[[INSIDE]]
// CHECK: nest.load
func.func @pad_of_any_size(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = weft.pad %x low = [1] high = [1] : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: weft.graph = "too_long_for_narrow_indices"
// CHECK: nest.for_each {{.*}} usual [4294967298] {
func.func @too_long_for_narrow_indices(%x: tensor<4294967296xi8>) -> tensor<?xi8> {
  %y = weft.pad %x low = [1] high = [1] : (tensor<4294967296xi8>) -> tensor<?xi8>
  return %y : tensor<?xi8>
}

// -----

// There is no arena. The rows of the patch have a dynamic length, so the loop over them stays.
// CHECK-LABEL: weft.graph = "resize_pad_conv"
// CHECK-NOT: nest.reserve arena
// CHECK: nest.prepare
// CHECK: nest.reserve scratch 0
// CHECK: nest.launch
// CHECK: nest.fold reflect
// CHECK-COUNT-36: math.fma {{.*}} : vector<8xf32>
// CHECK-NOT: math.fma
func.func @resize_pad_conv(%x: tensor<1x32x?x?xf32>) -> tensor<1x32x?x?xf32> {
  %w = weft.constant dense<0.5> : tensor<32x32x3x3xf32>
  %r = weft.resize %x axes = [2, 3] scales = [2.0, 2.0]
      : (tensor<1x32x?x?xf32>) -> tensor<1x32x?x?xf32>
  %p = weft.pad %r low = [0, 0, 1, 1] high = [0, 0, 1, 1] mode = reflect
      : (tensor<1x32x?x?xf32>) -> tensor<1x32x?x?xf32>
  %y = weft.conv %p, %w : (tensor<1x32x?x?xf32>, tensor<32x32x3x3xf32>) -> tensor<1x32x?x?xf32>
  return %y : tensor<1x32x?x?xf32>
}

// -----

// CHECK-LABEL: weft.graph = "concat"
// CHECK: nest.for_each {{.*}} usual [5]
// CHECK: arith.negf
// CHECK: nest.for_each {{.*}} usual [7]
// CHECK: arith.negf
func.func @concat(%x: tensor<5xf32>, %y: tensor<7xf32>) -> tensor<12xf32> {
  %c = weft.concat %x, %y axis = 0 : (tensor<5xf32>, tensor<7xf32>) -> tensor<12xf32>
  %z = weft.neg %c : (tensor<12xf32>) -> tensor<12xf32>
  return %z : tensor<12xf32>
}

// -----

// A matrix that is stored is read in place: the only nest after the packing stores the result.
// CHECK-LABEL: weft.graph = "unstaged"
// CHECK: nest.launch
// CHECK-NOT: nest.for_each
// CHECK: llvm.intr.prefetch
// CHECK: nest.for_each
// CHECK-NOT: nest.for_each
func.func @unstaged(%x: tensor<?x?x8x32xf32>) -> tensor<?x?x256xf32> {
  %w = weft.constant dense<0.5> : tensor<256x256xf32>
  %b = weft.size %x, 0 : tensor<?x?x8x32xf32>
  %l = weft.size %x, 1 : tensor<?x?x8x32xf32>
  %r = weft.reshape %x to [%b, %l, 256] : (tensor<?x?x8x32xf32>, index, index) -> tensor<?x?x256xf32>
  %y = weft.matmul %r, %w : (tensor<?x?x256xf32>, tensor<256x256xf32>) -> tensor<?x?x256xf32>
  return %y : tensor<?x?x256xf32>
}
