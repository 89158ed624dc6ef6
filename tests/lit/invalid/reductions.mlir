// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @sum_c1_range(%x: !weft.masked<2x3xf32>) {
  // expected-error @+1 {{axis -3 is out of range for rank 2, that of '!weft.masked<2x3xf32>'}}
  %r = weft.sum %x axes = [-3] : (!weft.masked<2x3xf32>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @sum_c1_twice(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 1 is named twice}}
  %r = weft.sum %x axes = [1, -1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @sum_c2_amax(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.amax %x : (tensor<3xcomplex<f32>>) -> tensor<complex<f32>>
  return
}

// -----

func.func @sum_c2_logsumexp(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.logsumexp %x : (tensor<3xcomplex<f32>>) -> tensor<complex<f32>>
  return
}

// -----

func.func @sum_c3(%x: tensor<2x0xf32>) {
  // expected-error @+1 {{has no result for the empty axis 1 of shape [2, 0]}}
  %r = weft.argmin %x axes = [1] : (tensor<2x0xf32>) -> tensor<2xi64>
  return
}

// -----

func.func @sum_widens(%x: tensor<3xi8>) {
  // expected-error @+1 {{'tensor<i64>'}}
  %r = weft.sum %x : (tensor<3xi8>) -> tensor<i8>
  return
}

// -----

func.func @var_correction(%x: tensor<3xf32>) {
  // expected-error @+1 {{correction must be a number, got NaN}}
  %r = weft.var %x correction = nan : (tensor<3xf32>) -> tensor<f32>
  return
}

// -----

func.func @norm_ord(%x: tensor<3xf32>) {
  // expected-error @+1 {{ord must be a number, got NaN}}
  %r = weft.norm %x ord = nan : (tensor<3xf32>) -> tensor<f32>
  return
}

// -----

func.func @matrix_norm_c4_axes(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs two axes, got 1}}
  %r = weft.matrix_norm %x axes = [0] : (tensor<2x3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @matrix_norm_c4_vector(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis -2 is out of range for rank 1}}
  %r = weft.matrix_norm %x : (tensor<3xf32>) -> tensor<f32>
  return
}

// -----

func.func @matrix_norm_c4_ord(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{ord must be 1, -1, inf, -inf or absent, got 2}}
  %r = weft.matrix_norm %x ord = 2 : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @cumsum_c1(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %r = weft.cumsum %x axis = 1 : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @equal_c1(%x: tensor<3xui64>, %y: tensor<3xi8>) {
  // expected-error @+1 {{must have a common dtype, got 'tensor<3xui64>' and 'tensor<3xi8>'}}
  %r = weft.equal %x, %y : (tensor<3xui64>, tensor<3xi8>) -> tensor<i1>
  return
}
