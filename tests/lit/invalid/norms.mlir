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

// -----

func.func @group_norm_c1_low(%x: tensor<6xf32>) {
  // expected-error @+1 {{input must have rank 2 or more, got 'tensor<6xf32>'}}
  %r = weft.group_norm %x groups = 1 : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @group_norm_c1_high(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{input must have rank 11 at most}}
  %r = weft.group_norm %x groups = 1
      : (tensor<1x1x1x1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @group_norm_c2_zero(%x: tensor<2x6xf32>) {
  // expected-error @+1 {{groups must be from 1 to 2^40, got 0}}
  %r = weft.group_norm %x groups = 0 : (tensor<2x6xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @group_norm_c2_rest(%x: tensor<2x6xf32>) {
  // expected-error @+1 {{cannot split 6 channels into 4 groups}}
  %r = weft.group_norm %x groups = 4 : (tensor<2x6xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @rms_norm_weight(%x: tensor<2x6xf32>, %w: tensor<6xf32>) {
  // expected-error @+1 {{weight must have shape [2, 6], got [6]}}
  %r = weft.rms_norm %x weight = %w axis = 0 : (tensor<2x6xf32>, tensor<6xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @batch_norm_c1(%x: tensor<6xf32>) {
  // expected-error @+1 {{input must have rank 2 or more, got 'tensor<6xf32>'}}
  %r = weft.batch_norm %x mean = %x variance = %x
      : (tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @batch_norm_c2(%x: tensor<2x6xf32>, %v: tensor<6xi32>) {
  // expected-error @+1 {{operands must have float dtypes, got 'tensor<6xi32>'}}
  %r = weft.batch_norm %x mean = %v variance = %v
      : (tensor<2x6xf32>, tensor<6xi32>, tensor<6xi32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @batch_norm_c3_mean(%x: tensor<2x6xf32>, %v: tensor<6xf32>) {
  // expected-error @+1 {{mean must have shape [6], got [2, 6]}}
  %r = weft.batch_norm %x mean = %x variance = %v
      : (tensor<2x6xf32>, tensor<2x6xf32>, tensor<6xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @batch_norm_c3_variance(%x: tensor<2x6xf32>, %v: tensor<6xf32>) {
  // expected-error @+1 {{variance must have shape [6], got [2, 6]}}
  %r = weft.batch_norm %x mean = %v variance = %x
      : (tensor<2x6xf32>, tensor<6xf32>, tensor<2x6xf32>) -> tensor<2x6xf32>
  return
}
