// RUN: weft-opt %s --split-input-file --weft-fusion-stage=device=cuda --weft-lower-kernels \
// RUN:   --weft-map-to-threads --weft-merge-accesses --weft-guard-choices | FileCheck %s

// CHECK-LABEL: weft.graph = "dense_axes_merge"
// CHECK: nest.grid %{{.*}} of 256 on gpu 0 narrow
// CHECK-NOT: arith.divui
// CHECK: nest.load {{.*}} : vector<4xf32>
// CHECK: nest.store {{.*}} : vector<4xf32>
// CHECK-NOT: nest.grid
func.func @dense_axes_merge(%x: tensor<64x30x7xf32>) -> tensor<64x30x7xf32> {
  %y = weft.neg %x : (tensor<64x30x7xf32>) -> tensor<64x30x7xf32>
  return %y : tensor<64x30x7xf32>
}

// -----

// CHECK-LABEL: weft.graph = "a_tail_has_its_own_grid"
// CHECK: nest.store {{.*}} : vector<8xi16>
// CHECK: nest.grid %c1 of
// CHECK: nest.store {{.*}} : i16
func.func @a_tail_has_its_own_grid(%x: tensor<300007xf16>) -> tensor<300007xf16> {
  %y = weft.neg %x : (tensor<300007xf16>) -> tensor<300007xf16>
  return %y : tensor<300007xf16>
}

// -----

// CHECK-LABEL: weft.graph = "a_shifted_load_is_not_aligned"
// CHECK-COUNT-1: nest.load {{.*}} : f32
// CHECK-COUNT-1: nest.load {{.*}} : vector<2xf32>
// CHECK-COUNT-1: nest.load {{.*}} : f32
// CHECK: nest.store {{.*}} : vector<4xf32>
func.func @a_shifted_load_is_not_aligned(%x: tensor<65xf32>) -> tensor<64xf32> {
  %y = weft.slice %x axes = [0] starts = [1] stops = [65] : (tensor<65xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: weft.graph = "a_pitched_input_may_start_anywhere"
// CHECK-COUNT-4: nest.load {{.*}} : f32
func.func @a_pitched_input_may_start_anywhere(
    %x: tensor<64xf32> {weft.layout = #weft.layout<[0], pitched>}) -> tensor<64xf32> {
  %y = weft.neg %x : (tensor<64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: weft.graph = "channels_share_their_coordinates"
// CHECK: nest.load {{.*}} : vector<2xf32>
// CHECK-COUNT-2: math.floor
// CHECK-NOT: math.floor
// CHECK-COUNT-3: nest.store
func.func @channels_share_their_coordinates(%x: tensor<1x3x9x9xf32>, %g: tensor<1x16x16x2xf32>)
    -> tensor<1x3x16x16xf32> {
  %y = weft.grid_sample %x, %g : (tensor<1x3x9x9xf32>, tensor<1x16x16x2xf32>) -> tensor<1x3x16x16xf32>
  return %y : tensor<1x3x16x16xf32>
}

// -----

// CHECK-LABEL: weft.graph = "a_masked_vector_is_not_loaded"
// CHECK: nest.load {{.*}} : vector<4xi8>
// CHECK: scf.if
// CHECK-NEXT: nest.load {{.*}} : vector<4xf32>
func.func @a_masked_vector_is_not_loaded(%x: !weft.masked<1024xf32>) -> tensor<1024xf32> {
  %y = weft.get_data %x : (!weft.masked<1024xf32>) -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// -----

// CHECK-LABEL: weft.graph = "a_short_row_is_loaded_once"
// CHECK: nest.grid
// CHECK-COUNT-1: nest.load {{.*}} : vector<4xf32>
// CHECK-NOT: nest.load
// CHECK: gpu.shuffle xor
// CHECK-NOT: nest.load
// CHECK: nest.store {{.*}} : vector<4xf32>
// CHECK-NOT: nest.grid
func.func @a_short_row_is_loaded_once(%x: tensor<16x128xf32>) -> tensor<16x128xf32> {
  %y = weft.softmax %x axis = 1 : (tensor<16x128xf32>) -> tensor<16x128xf32>
  return %y : tensor<16x128xf32>
}

// -----

// CHECK-LABEL: weft.graph = "a_huge_pad_needs_wide_indices"
// CHECK: nest.grid
// CHECK-NOT: narrow
// CHECK: nest.store
func.func @a_huge_pad_needs_wide_indices(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = weft.pad %x low = [4294967296] high = [-4294967296] : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
