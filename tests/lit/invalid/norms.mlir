// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @softmax_c1(%x: tensor<f32>) {
  // expected-error @+1 {{axis 0 is out of range for rank 0}}
  %r = weft.softmax %x axis = 0 : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @softmax_c2(%x: tensor<3xi32>) {
  // expected-error @+1 {{operands must have float dtypes, got 'tensor<3xi32>'}}
  %r = weft.log_softmax %x axis = 0 : (tensor<3xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @layer_norm_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %r = weft.layer_norm %x axis = 2 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @layer_norm_c2(%x: tensor<2x3xf32>, %b: tensor<3xi32>) {
  // expected-error @+1 {{operands must have float dtypes, got 'tensor<3xi32>'}}
  %r = weft.layer_norm %x bias = %b : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @layer_norm_c3(%x: tensor<2x3xf32>, %w: tensor<3xf32>) {
  // expected-error @+1 {{weight must have shape [2, 3], got [3]}}
  %r = weft.layer_norm %x weight = %w axis = 0 : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @instance_norm_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{input must have rank 3 or more, got 'tensor<2x3xf32>'}}
  %r = weft.instance_norm %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @instance_norm_bias(%x: tensor<1x2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{bias must have shape [2], got [3]}}
  %r = weft.instance_norm %x bias = %b : (tensor<1x2x3xf32>, tensor<3xf32>) -> tensor<1x2x3xf32>
  return
}
