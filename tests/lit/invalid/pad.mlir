// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @pad_c1_low(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'low' must have 2 entries, one for each axis, got 1}}
  %r = weft.pad %x low = [1] high = [1, 1] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @pad_c1_high(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'high' must have 2 entries, one for each axis, got 0}}
  %r = weft.pad %x low = [1, 1] high = [] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @pad_c2_negative(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot pad axis 0 of size 3 by -2 and -2: the size would be negative}}
  %r = weft.pad %x low = [-2] high = [-2] : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_c2_large(%x: tensor<3xf32>) {
  // expected-error @+1 {{amounts must be 2^40 at most in magnitude, got 1099511627777 and -5}}
  %r = weft.pad %x low = [1099511627777] high = [-5] : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_c3(%x: tensor<0xf32>) {
  // expected-error @+1 {{mode reflect has nothing to repeat along axis 0 of size 0}}
  %r = weft.pad %x low = [1] high = [0] mode = reflect : (tensor<0xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_c3_after_crop(%x: tensor<3xf32>) {
  // expected-error @+1 {{mode wrap has nothing to repeat along axis 0 of size 3}}
  %r = weft.pad %x low = [-3] high = [2] mode = wrap : (tensor<3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_c4_rank(%x: tensor<3xf32>, %v: tensor<1xf32>) {
  // expected-error @+1 {{value must have rank 0, got 'tensor<1xf32>'}}
  %r = weft.pad %x, %v low = [1] high = [1] : (tensor<3xf32>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_c4_mode(%x: tensor<3xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{takes a value only in mode constant, got mode wrap}}
  %r = weft.pad %x, %v low = [1] high = [1] mode = wrap
      : (tensor<3xf32>, tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_c4_masked(%x: tensor<3xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{takes a value only in mode constant, got mode masked}}
  %r = weft.pad %x, %v low = [1] high = [1] mode = masked
      : (tensor<3xf32>, tensor<f32>) -> !weft.masked<5xf32>
  return
}
