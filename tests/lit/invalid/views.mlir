// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @reshape_c1_negative(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{sizes must be from 0 to 2^40, got -2}}
  %r = weft.reshape %x to [-2, -8] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_c1_twice(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{only one size may be -1, got 2}}
  %r = weft.reshape %x to [-1, -1] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_c2(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{cannot reshape [4, 4] to [3, 5]: the number of elements differs}}
  %r = weft.reshape %x to [3, 5] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_c2_rest(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{cannot reshape [4, 4] to [3, -1]: the number of elements differs}}
  %r = weft.reshape %x to [3, -1] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_c3(%x: tensor<0xf32>) {
  // expected-error @+1 {{cannot reshape [0] to [0, -1]: beside a 0, -1 could be any size}}
  %r = weft.reshape %x to [0, -1] : (tensor<0xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @transpose_c1_count(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{permutation must have 2 entries, got 1}}
  %r = weft.transpose %x [0] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @transpose_c1_range(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{axis -3 is out of range for rank 2}}
  %r = weft.transpose %x [0, -3] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @transpose_c1_twice(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{axis 0 is named twice}}
  %r = weft.transpose %x [0, 0] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @slice_c1_range(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %r = weft.slice %x axes = [1] starts = [0] stops = [1] : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @slice_c1_twice(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis 0 is named twice}}
  %r = weft.slice %x axes = [0, -1] starts = [0, 0] stops = [1, 1]
      : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @slice_c2_starts(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'starts' must have 2 entries, one for each axis, got 1}}
  %r = weft.slice %x axes = [0, 1] starts = [0] stops = [1, 1]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @slice_c2_stops(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'stops' must have 2 entries, one for each axis, got 1}}
  %r = weft.slice %x axes = [0, 1] starts = [0, 0] stops = [1]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @slice_c2_steps(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'steps' must have 2 entries, one for each axis, got 1}}
  %r = weft.slice %x axes = [0, 1] starts = [0, 0] stops = [1, 1] steps = [1]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @slice_c3_zero(%x: tensor<3xf32>) {
  // expected-error @+1 {{step must be from 1 to 2^40 in magnitude, got 0}}
  %r = weft.slice %x axes = [0] starts = [0] stops = [1] steps = [0]
      : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @slice_c3_large(%x: tensor<3xf32>) {
  // expected-error @+1 {{step must be from 1 to 2^40 in magnitude, got -1099511627777}}
  %r = weft.slice %x axes = [0] starts = [0] stops = [1] steps = [-1099511627777]
      : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @concat_c1_none() {
  // expected-error @+1 {{needs at least one input}}
  %r = weft.concat axis = 0 : () -> tensor<?xf32>
  return
}

// -----

func.func @concat_c1_rank(%x: tensor<3xf32>, %y: tensor<3x1xf32>) {
  // expected-error @+1 {{one rank and one dtype, got 'tensor<3xf32>' and 'tensor<3x1xf32>'}}
  %r = weft.concat %x, %y axis = 0 : (tensor<3xf32>, tensor<3x1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @concat_c1_dtype(%x: tensor<3xf32>, %y: tensor<3xf16>) {
  // expected-error @+1 {{one rank and one dtype, got 'tensor<3xf32>' and 'tensor<3xf16>'}}
  %r = weft.concat %x, %y axis = 0 : (tensor<3xf32>, tensor<3xf16>) -> tensor<?xf32>
  return
}

// -----

func.func @concat_c2(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis -2 is out of range for rank 1}}
  %r = weft.concat %x, %x axis = -2 : (tensor<3xf32>, tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @concat_c3(%x: tensor<4x4xf32>, %y: tensor<4x1xf32>) {
  // expected-error @+1 {{input 1 must have size 4 along axis 1, got 1}}
  %r = weft.concat %x, %y axis = 0 : (tensor<4x4xf32>, tensor<4x1xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @broadcast_to_c1_count(%x: tensor<1x3xf32>) {
  // expected-error @+1 {{the input of shape [1, 3] does not broadcast to [3]}}
  %r = weft.broadcast_to %x sizes = [3] : (tensor<1x3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @broadcast_to_c1_negative(%x: tensor<3xf32>) {
  // expected-error @+1 {{got -1}}
  %r = weft.broadcast_to %x sizes = [-1, 3] : (tensor<3xf32>) -> tensor<?x3xf32>
  return
}

// -----

func.func @broadcast_to_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{the input of shape [2] does not broadcast to [4]}}
  %r = weft.broadcast_to %x sizes = [4] : (tensor<2xf32>) -> tensor<4xf32>
  return
}
