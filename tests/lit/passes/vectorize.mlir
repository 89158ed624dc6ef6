// DEFINE: %{opt} = weft-opt %s --split-input-file --weft-fusion-stage --weft-lower-kernels
// RUN: %{opt} --weft-vectorize=target=x86-64-v3 | FileCheck %s
// RUN: %{opt} --weft-vectorize=target=x86-64-v4 | FileCheck %s --check-prefix=AVX512
// RUN: %{opt} --weft-vectorize=target=aarch64-linux-gnu | FileCheck %s --check-prefix=NEON

// The axes merge into one loop, and the reshape costs no division.
// CHECK-LABEL: weft.graph = "dense"
// CHECK: nest.launch
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK-NOT: arith.divui
// CHECK: llvm.load {{.*}} -> vector<8xf32>
// CHECK: arith.negf {{.*}} : vector<8xf32>
// AVX512: arith.negf {{.*}} : vector<16xf32>
// NEON: arith.negf {{.*}} : vector<4xf32>
func.func @dense(%x: tensor<10x7x3xf32>) -> tensor<5x6x7xf32> {
  %r = weft.reshape %x to [5, 6, 7] : (tensor<10x7x3xf32>) -> tensor<5x6x7xf32>
  %y = weft.neg %r : (tensor<5x6x7xf32>) -> tensor<5x6x7xf32>
  return %y : tensor<5x6x7xf32>
}

// -----

// The interior is a plain load. Only the border folds indices.
// CHECK-LABEL: weft.graph = "pad"
// CHECK: scf.if
// CHECK-NOT: arith.remui
// CHECK: llvm.load {{.*}} -> vector<8xf32>
// CHECK: } else {
// CHECK: arith.remui {{.*}} : vector<8xi32>
func.func @pad(%x: tensor<100xf32>) -> tensor<104xf32> {
  %y = weft.pad %x low = [2] high = [2] mode = reflect : (tensor<100xf32>) -> tensor<104xf32>
  return %y : tensor<104xf32>
}

// -----

// Coordinates are computed before the loop over channels, and each pair of taps is one load.
// CHECK-LABEL: weft.graph = "sampler"
// CHECK: math.floor {{.*}} : vector<8xf32>
// CHECK: vector.reduction <and>
// CHECK: scf.if
// CHECK: scf.for
// CHECK-NOT: math.floor
// CHECK-COUNT-16: llvm.load {{.*}} -> f64
// CHECK-NOT: llvm.load
// CHECK: llvm.intr.prefetch
// CHECK: } else {
func.func @sampler(%x: tensor<1x8x32x32xf32>, %g: tensor<1x16x16x2xf32>) -> tensor<1x8x16x16xf32> {
  %y = weft.grid_sample %x, %g : (tensor<1x8x32x32xf32>, tensor<1x16x16x2xf32>) -> tensor<1x8x16x16xf32>
  return %y : tensor<1x8x16x16xf32>
}

// -----

// With channels last, the coordinates of a batch of points come first, and no lane is loaded alone.
// CHECK-LABEL: weft.graph = "sampler_channels_last"
// CHECK: math.floor {{.*}} : vector<8xf32>
// CHECK: scf.for
// CHECK-NOT: math.floor
// CHECK: scf.for
// CHECK-COUNT-4: llvm.load {{.*}} -> vector<8xf32>
// CHECK-NOT: vector.from_elements
func.func @sampler_channels_last(
    %x: tensor<1x32x8x8xf32> {weft.layout = #weft.layout<[0, 2, 3, 1]>}, %g: tensor<1x5x5x2xf32>)
    -> tensor<1x32x5x5xf32> {
  %y = weft.grid_sample %x, %g : (tensor<1x32x8x8xf32>, tensor<1x5x5x2xf32>) -> tensor<1x32x5x5xf32>
  return %y : tensor<1x32x5x5xf32>
}

// -----

// CHECK-LABEL: weft.graph = "interleaved_colours"
// CHECK-COUNT-3: llvm.load {{.*}} -> vector<8xi8>
// CHECK: vector.shuffle {{.*}} [0, 3, 6, 9, 12, 15, 18, 21]
// CHECK-COUNT-3: llvm.store {{.*}} : vector<8xf32>
func.func @interleaved_colours(%x: tensor<64x3xui8>) -> tensor<3x64xf32> {
  %t = weft.transpose %x [1, 0] : (tensor<64x3xui8>) -> tensor<3x64xui8>
  %y = weft.to %t : (tensor<3x64xui8>) -> tensor<3x64xf32>
  return %y : tensor<3x64xf32>
}

// -----

// CHECK-LABEL: weft.graph = "transpose"
// CHECK-COUNT-8: llvm.load {{.*}} -> vector<4xf32>
// CHECK-COUNT-4: llvm.store {{.*}} : vector<8xf32>
func.func @transpose(%x: tensor<64x32xf32>) -> tensor<32x64xf32> {
  %y = weft.transpose %x [1, 0] : (tensor<64x32xf32>) -> tensor<32x64xf32>
  return %y : tensor<32x64xf32>
}

// -----

// CHECK-LABEL: weft.graph = "may_be_shorter_than_a_vector"
// CHECK: arith.negf {{.*}} : vector<8xf32>
// CHECK: } else {
// CHECK: arith.negf {{.*}} : f32
func.func @may_be_shorter_than_a_vector(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = weft.neg %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// Lanes that lie within one vector of memory come in one load, masked so as not to pass their end.
// CHECK-LABEL: weft.graph = "upsample"
// CHECK: llvm.intr.masked.load
// CHECK-NEXT: nest.permute {{.*}} : vector<8xf32>, vector<8xi32>
// CHECK: } else {
// CHECK: vector.from_elements
// AVX512: nest.permute {{.*}} : vector<16xf32>, vector<16xi32>
// NEON-NOT: nest.permute
func.func @upsample(%x: tensor<100xf32>) -> tensor<250xf32> {
  %y = weft.resize %x axes = [0] sizes = [250] : (tensor<100xf32>) -> tensor<250xf32>
  return %y : tensor<250xf32>
}

// -----

// Both streams are prefetched, and the row that is read again and again is not.
// CHECK-LABEL: weft.graph = "streams"
// CHECK: llvm.intr.prefetch{{.*}} rw = 0
// CHECK-NOT: llvm.intr.prefetch{{.*}} rw = 0
// CHECK: llvm.intr.prefetch{{.*}} rw = 1
func.func @streams(%x: tensor<512x512xf32>, %row: tensor<512xf32>) -> tensor<512x512xf32> {
  %y = weft.add %x, %row : (tensor<512x512xf32>, tensor<512xf32>) -> tensor<512x512xf32>
  return %y : tensor<512x512xf32>
}
