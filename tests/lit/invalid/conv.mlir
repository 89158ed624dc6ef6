// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @conv_c1_input(%x: tensor<2x8xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{input must have rank 3, 4 or 5, got 2}}
  %r = weft.conv %x, %w : (tensor<2x8xf32>, tensor<4x2xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @conv_c1_filter(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3x3xf32>) {
  // expected-error @+1 {{filter must have the input's rank, 3, got 4}}
  %r = weft.conv %x, %w : (tensor<1x2x8xf32>, tensor<4x2x3x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c2_input(%x: tensor<1x2x8xi32>, %w: tensor<4x2x3xi32>) {
  // expected-error @+1 {{input must have a float dtype, got 'i32'}}
  %r = weft.conv %x, %w : (tensor<1x2x8xi32>, tensor<4x2x3xi32>) -> tensor<?x?x?xi32>
  return
}

// -----

func.func @conv_c2_filter(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf16>) {
  // expected-error @+1 {{filter must have the input's dtype, 'f32', got 'f16'}}
  %r = weft.conv %x, %w : (tensor<1x2x8xf32>, tensor<4x2x3xf16>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c2_bias(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %b: tensor<4xf64>) {
  // expected-error @+1 {{bias must have rank 1 and the input's dtype, 'f32', got 'tensor<4xf64>'}}
  %r = weft.conv %x, %w, %b
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, tensor<4xf64>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c3_strides(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'strides' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.conv %x, %w strides = [1, 1]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c3_dilations(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'dilations' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.conv %x, %w dilations = [1, 1]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c3_low(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'low' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.conv %x, %w low = [1, 1] : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c3_high(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'high' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.conv %x, %w high = [1, 1] : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c4_stride(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{strides must be from 1 to 2^20, got 0}}
  %r = weft.conv %x, %w strides = [0] : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c4_dilation(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{dilations must be from 1 to 2^20, got 1048577}}
  %r = weft.conv %x, %w dilations = [1048577]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c4_groups(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{groups must be from 1 to 2^20, got -1}}
  %r = weft.conv %x, %w groups = -1 : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c4_pad(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{pads must be from 0 to 2^40, got -1 and 2}}
  %r = weft.conv %x, %w low = [-1] high = [2]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c5_inputs(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{input must have 4 channels (the filter's 2 times 2 groups), got 2}}
  %r = weft.conv %x, %w groups = 2 : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c5_inputs_nhwc(%x: tensor<1x8x5xf32>, %w: tensor<3x2x4xf32>) {
  // expected-error @+1 {{input must have 2 channels (the filter's 2 times 1 groups), got 5}}
  %r = weft.conv %x, %w format = nhwc : (tensor<1x8x5xf32>, tensor<3x2x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c5_outputs(%x: tensor<1x2x8xf32>, %w: tensor<5x1x3xf32>) {
  // expected-error @+1 {{2 groups must divide the filter's 5 output channels}}
  %r = weft.conv %x, %w groups = 2 : (tensor<1x2x8xf32>, tensor<5x1x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c6_rank(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %b: tensor<4x1xf32>) {
  // expected-error @+1 {{bias must have rank 1 and the input's dtype, 'f32', got 'tensor<4x1xf32>'}}
  %r = weft.conv %x, %w, %b
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, tensor<4x1xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c6_size(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{bias must have one entry for each of the 4 output channels, got 1}}
  %r = weft.conv %x, %w, %b
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, tensor<1xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c7_empty(%x: tensor<1x2x8xf32>, %w: tensor<4x2x0xf32>) {
  // expected-error @+1 {{kernel size along spatial axis 0 must be positive, got 0}}
  %r = weft.conv %x, %w : (tensor<1x2x8xf32>, tensor<4x2x0xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c7_fit(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{size along spatial axis 0, 9, must fit in the padded input's, 8}}
  %r = weft.conv %x, %w dilations = [4]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c8(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{takes padding same or explicit pads, not both}}
  %r = weft.conv %x, %w low = [1] high = [1] padding = same
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c9_size(%x: tensor<1x1x8xf32>, %w: tensor<1x1x1xf32>) {
  // expected-error @+1 {{the padded input's sizes must be 2^40 at most, got 1099511627784}}
  %r = weft.conv %x, %w low = [1099511627776] high = [0] strides = [1048576]
      : (tensor<1x1x8xf32>, tensor<1x1x1xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_c9_count(%x: tensor<1x1x2x2x2xf32>, %w: tensor<1x1x1x1x1xf32>) {
  // expected-error @+1 {{the padded input must have at most 2^48 elements}}
  %r = weft.conv %x, %w low = [1048576, 1048576, 1048576] strides = [1048576, 1048576, 1048576]
      : (tensor<1x1x2x2x2xf32>, tensor<1x1x1x1x1xf32>) -> tensor<?x?x?x?x?xf32>
  return
}

// -----

func.func @conv_c10(%x: tensor<1x1x3xf32>, %w: tensor<1x1x1xf32>) {
  // expected-error @+1 {{takes rescale only with a masked input, got 'tensor<1x1x3xf32>'}}
  %r = weft.conv %x, %w rescale : (tensor<1x1x3xf32>, tensor<1x1x1xf32>) -> tensor<1x1x3xf32>
  return
}

// -----

func.func @conv_masked_filter(%x: tensor<1x1x3xf32>, %w: !weft.masked<1x1x1xf32>) {
  // expected-error @+1 {{operand #1 must be a ranked tensor with no mask}}
  %r = weft.conv %x, %w : (tensor<1x1x3xf32>, !weft.masked<1x1x1xf32>) -> !weft.masked<1x1x3xf32>
  return
}
