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
  // expected-error @+1 {{does not take dtype 'i1'}}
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

func.func @where_c3(%x: tensor<3xf32>, %c: tensor<3xui8>) {
  // expected-error @+1 {{condition must have dtype i1, got 'ui8'}}
  %r = weft.where %c, %x, %x : (tensor<3xui8>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
