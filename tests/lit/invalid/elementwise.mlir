// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @add_c1(%x: tensor<4x4xf32>, %y: tensor<?x3xf32>) {
  // expected-error @+1 {{shapes [4, 4] and [?, 3] do not broadcast}}
  %r = weft.add %x, %y : (tensor<4x4xf32>, tensor<?x3xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @add_c2(%x: tensor<3xui64>, %y: tensor<3xi8>) {
  // expected-error @+1 {{operands must have a common dtype, got 'ui64', 'i8'}}
  %r = weft.add %x, %y : (tensor<3xui64>, tensor<3xi8>) -> tensor<3xi64>
  return
}

// -----

func.func @sub_c2(%x: tensor<3xf32>, %y: tensor<3xi1>) {
  // expected-error @+1 {{does not take dtype 'i1', only integers, floats and complex numbers}}
  %r = weft.sub %x, %y : (tensor<3xf32>, tensor<3xi1>) -> tensor<3xf32>
  return
}

// -----

func.func @neg_c2(%x: tensor<3xi1>) {
  // expected-error @+1 {{does not take dtype 'i1'}}
  %r = weft.neg %x : (tensor<3xi1>) -> tensor<3xi1>
  return
}

// -----

func.func @abs_c2(%x: tensor<3xi1>) {
  // expected-error @+1 {{does not take dtype 'i1'}}
  %r = weft.abs %x : (tensor<3xi1>) -> tensor<3xi1>
  return
}

// -----

func.func @maximum_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.maximum %x, %x
      : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @minimum_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.minimum %x, %x
      : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @lt_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.lt %x, %x : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
  return
}

// -----

func.func @le_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.le %x, %x : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
  return
}

// -----

func.func @gt_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.gt %x, %x : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
  return
}

// -----

func.func @ge_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.ge %x, %x : (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<3xi1>
  return
}

// -----

func.func @clamp_c1(%x: tensor<3xf32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{shapes [3] and [2] do not broadcast}}
  %r = weft.clamp %x, %x, %y : (tensor<3xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @clamp_c2(%x: tensor<3xf32>, %y: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.clamp %x, %y, %x
      : (tensor<3xf32>, tensor<3xcomplex<f32>>, tensor<3xf32>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @where_c1(%x: tensor<3xf32>, %c: tensor<3xui8>) {
  // expected-error @+1 {{condition must have dtype i1, got 'ui8'}}
  %r = weft.where %c, %x, %x : (tensor<3xui8>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @bitwise_and_c2(%x: tensor<3xf32>) {
  // expected-error @+1 {{does not take dtype 'f32', only bools and integers}}
  %r = weft.bitwise_and %x, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @nextafter_c2(%x: tensor<3xi32>) {
  // expected-error @+1 {{does not take dtype 'i32', only floats}}
  %r = weft.nextafter %x, %x : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return
}

// -----

func.func @erf_c2(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>', only bools, integers and floats}}
  %r = weft.erf %x : (tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @div_c3(%x: !weft.masked<3xf32>) {
  // expected-error @+1 {{has no identity, so it cannot take the union of masks}}
  %r = weft.div %x, %x masks = union
      : (!weft.masked<3xf32>, !weft.masked<3xf32>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @add_c4(%x: tensor<3xi32>) {
  // expected-error @+1 {{alpha must be a whole number within 64 bits for dtype 'i32', got 0.5}}
  %r = weft.add %x, %x alpha = 0.5 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return
}

// -----

func.func @sub_c4(%x: tensor<3xi64>) {
  // expected-error @+1 {{alpha must be a whole number within 64 bits for dtype 'i64', got 1}}
  %r = weft.sub %x, %x alpha = 1.0e19 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
  return
}

// -----

func.func @round_c5(%x: tensor<3xf32>) {
  // expected-error @+1 {{decimals must be a whole number from -38 to 38 for dtype 'f32', got 1.5}}
  %r = weft.round %x decimals = 1.5 : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @round_c5_range(%x: tensor<3xf64>) {
  // expected-error @+1 {{decimals must be a whole number from -308 to 308 for dtype 'f64', got -309}}
  %r = weft.round %x decimals = -309 : (tensor<3xf64>) -> tensor<3xf64>
  return
}

// -----

func.func @round_c5_integer(%x: tensor<3xi8>) {
  // expected-error @+1 {{decimals must be 0 for dtype 'i8', got -1}}
  %r = weft.round %x decimals = -1 : (tensor<3xi8>) -> tensor<3xi8>
  return
}

// -----

func.func @polygamma_c6(%x: tensor<3xf32>) {
  // expected-error @+1 {{order must be a whole number from 1 to 8, got 1.5}}
  %r = weft.polygamma %x order = 1.5 : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @polygamma_c6_low(%x: tensor<3xf32>) {
  // expected-error @+1 {{order must be a whole number from 1 to 8, got 0}}
  %r = weft.polygamma %x order = 0 : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @polygamma_c6_high(%x: tensor<3xf32>) {
  // expected-error @+1 {{order must be a whole number from 1 to 8, got 9}}
  %r = weft.polygamma %x order = 9 : (tensor<3xf32>) -> tensor<3xf32>
  return
}
