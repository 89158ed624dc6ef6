// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @resize_c1_range(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %r = weft.resize %x axes = [2] sizes = [8] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c1_twice(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{axis 1 is named twice}}
  %r = weft.resize %x axes = [1, -1] sizes = [8, 8] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c2_neither(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs sizes or scales}}
  %r = weft.resize %x axes = [1] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c2_both(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{the scale for axis 1 allows size 8 at most, got 9}}
  %r = weft.resize %x axes = [1] sizes = [9] scales = [2.0] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c2_sizes(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'sizes' must have 1 entries, one for each axis, got 2}}
  %r = weft.resize %x axes = [1] sizes = [8, 8] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c2_scales(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{'scales' must have 2 entries, one for each axis, got 1}}
  %r = weft.resize %x axes = [0, 1] scales = [2.0] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c3_zero(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{scales must be positive and finite, got 0}}
  %r = weft.resize %x axes = [1] scales = [0.0] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c3_infinite(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{scales must be positive and finite, got INF}}
  %r = weft.resize %x axes = [1] scales = [0x7FF0000000000000]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c3_nan(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{scales must be positive and finite, got NaN}}
  %r = weft.resize %x axes = [1] scales = [0x7FF8000000000000]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c3_negative(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{sizes along axis 1 must be from 0 to 2^29, got 4 and -1}}
  %r = weft.resize %x axes = [1] sizes = [-1] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c3_large(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{sizes along axis 1 must be from 0 to 2^29}}
  %r = weft.resize %x axes = [1] scales = [1.0e300] : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c4(%x: tensor<4x0xf32>) {
  // expected-error @+1 {{cannot resize the empty axis 1 to 3}}
  %r = weft.resize %x axes = [1] sizes = [3] : (tensor<4x0xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c5_bool(%x: tensor<4x4xi1>) {
  // expected-error @+1 {{bilinear does not take dtype 'i1'}}
  %r = weft.resize %x axes = [1] sizes = [3] mode = bilinear : (tensor<4x4xi1>) -> tensor<?x?xi1>
  return
}

// -----

func.func @resize_c5_complex(%x: tensor<4x4xcomplex<f32>>) {
  // expected-error @+1 {{bilinear does not take dtype 'complex<f32>'}}
  %r = weft.resize %x axes = [1] sizes = [3] mode = bilinear
      : (tensor<4x4xcomplex<f32>>) -> tensor<?x?xcomplex<f32>>
  return
}

// -----

func.func @resize_c6_missing(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{tf_crop_and_resize needs a roi of 2 finite entries}}
  %r = weft.resize %x axes = [1] sizes = [2] coordinates = tf_crop_and_resize
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c6_count(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{tf_crop_and_resize needs a roi of 2 finite entries}}
  %r = weft.resize %x axes = [1] sizes = [2] coordinates = tf_crop_and_resize roi = [0.0]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c6_infinite(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{tf_crop_and_resize needs a roi of 2 finite entries}}
  %r = weft.resize %x axes = [1] sizes = [2] coordinates = tf_crop_and_resize
      roi = [0.0, 0x7FF0000000000000]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c6_roi(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{takes roi and fill only with coordinates tf_crop_and_resize}}
  %r = weft.resize %x axes = [1] sizes = [3] roi = [0.0, 1.0]
      : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c6_fill(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{takes roi and fill only with coordinates tf_crop_and_resize}}
  %r = weft.resize %x axes = [1] sizes = [3] fill = 1.0 : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_c5_bicubic(%x: tensor<4xi1>) {
  // expected-error @+1 {{bicubic does not take dtype 'i1'}}
  %r = weft.resize %x axes = [0] sizes = [3] mode = bicubic : (tensor<4xi1>) -> tensor<?xi1>
  return
}

// -----

func.func @resize_c7_mode(%x: tensor<4xf32>) {
  // expected-error @+1 {{takes cubic_a only with mode bicubic}}
  %r = weft.resize %x axes = [0] sizes = [3] cubic_a = -0.5 : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @resize_c7_finite(%x: tensor<4xf32>) {
  // expected-error @+1 {{cubic_a must be finite, got INF}}
  %r = weft.resize %x axes = [0] sizes = [3] mode = bicubic cubic_a = inf
      : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @resize_c7_nearest(%x: tensor<4xf32>) {
  // expected-error @+1 {{nearest takes no antialias}}
  %r = weft.resize %x axes = [0] sizes = [3] antialias : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @resize_c8(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{takes rank 11 at most under antialias or on so many axes}}
  %r = weft.resize %x axes = [0] sizes = [1] mode = bilinear antialias
      : (tensor<1x1x1x1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}
