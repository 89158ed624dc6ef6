// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @sum_to_c1_size(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the result of shape [2] does not broadcast to [2, 3]}}
  %r = weft.sum_to %x sizes = [2] : (tensor<2x3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @sum_to_c1_rank(%x: tensor<3xf32>) {
  // expected-error @+1 {{the result of shape [1, 3] does not broadcast to [3]}}
  %r = weft.sum_to %x sizes = [1, 3] : (tensor<3xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @sum_to_c2(%x: tensor<2x3xi32>) {
  // expected-error @+1 {{does not take dtype 'i32'}}
  %r = weft.sum_to %x sizes = [3] : (tensor<2x3xi32>) -> tensor<?xi32>
  return
}

// -----

func.func @index_select_c1_axis(%x: tensor<2x3xf32>, %i: tensor<4xi64>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %r = weft.index_select %x, %i axis = 2 : (tensor<2x3xf32>, tensor<4xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @index_select_c1_indices(%x: tensor<2x3xf32>, %i: tensor<4xf32>) {
  // expected-error @+1 {{indices must be integers of rank 1, got 'tensor<4xf32>'}}
  %r = weft.index_select %x, %i axis = 0 : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @index_select_c2_empty_axis(%x: tensor<0x3xf32>, %i: tensor<4xi64>) {
  // expected-error @+1 {{no index is in range for an empty axis, got 4}}
  %r = weft.index_select %x, %i axis = 0 : (tensor<0x3xf32>, tensor<4xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @index_sum_c1_axis(%x: tensor<2x3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{axis -3 is out of range for rank 2}}
  %r = weft.index_sum %x, %i axis = -3 sizes = [5]
      : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @index_sum_c1_indices(%x: tensor<2x3xf32>, %i: tensor<2x1xi64>) {
  // expected-error @+1 {{indices must be integers of rank 1, got 'tensor<2x1xi64>'}}
  %r = weft.index_sum %x, %i axis = 0 sizes = [5]
      : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @index_sum_c1_count(%x: tensor<2x3xf32>, %i: tensor<3xi64>) {
  // expected-error @+1 {{needs 2 indices, one for each slice, got 3}}
  %r = weft.index_sum %x, %i axis = 0 sizes = [5]
      : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @index_sum_c1_sizes(%x: tensor<2x3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{'sizes' must have 1 entries, one for each axis named, got 2}}
  %r = weft.index_sum %x, %i axis = 0 sizes = [5, 3]
      : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @conv_transpose_c1_rank(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3x3xf32>) {
  // expected-error @+1 {{input and filter must have one rank, from 3 to 5, and one float dtype}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0]
      : (tensor<1x4x6xf32>, tensor<4x2x3x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c1_dtype(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf16>) {
  // expected-error @+1 {{one float dtype, got 'tensor<1x4x6xf32>' and 'tensor<4x2x3xf16>'}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0]
      : (tensor<1x4x6xf32>, tensor<4x2x3xf16>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c2_sizes(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'sizes' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.conv_transpose %x, %w sizes = [8, 8] low = [0]
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c2_low(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'low' must have 1 entries, one for each spatial axis, got 0}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = []
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c2_dilations(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{'dilations' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0] dilations = [1, 1]
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c3_strides(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{strides must be from 1 to 2^20, got 0}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0] strides = [0]
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c3_groups(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{groups must be from 1 to 2^20, got 0}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0] groups = 0
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c3_low(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{low must be 2^40 at most in magnitude, got -1099511627777}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [-1099511627777]
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c4_channels(%x: tensor<1x2x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{input must have the filter's 4 output channels, got 2}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0]
      : (tensor<1x2x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c4_groups(%x: tensor<1x4x6xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{3 groups must divide the filter's 4 output channels}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0] groups = 3
      : (tensor<1x4x6xf32>, tensor<4x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_transpose_c4_kernel(%x: tensor<1x4x6xf32>, %w: tensor<4x2x0xf32>) {
  // expected-error @+1 {{kernel size along spatial axis 0 must be positive, got 0}}
  %r = weft.conv_transpose %x, %w sizes = [8] low = [0]
      : (tensor<1x4x6xf32>, tensor<4x2x0xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_filter_grad_c1(%x: tensor<1x2x8xf32>, %dy: tensor<1x4x6xi32>) {
  // expected-error @+1 {{input and dy must have one rank, from 3 to 5, and one float dtype}}
  %r = weft.conv_filter_grad %x, %dy sizes = [3] low = [0]
      : (tensor<1x2x8xf32>, tensor<1x4x6xi32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_filter_grad_c4_batch(%x: tensor<1x2x8xf32>, %dy: tensor<2x4x6xf32>) {
  // expected-error @+1 {{dy must have the input's batch size, 1, got 2}}
  %r = weft.conv_filter_grad %x, %dy sizes = [3] low = [0]
      : (tensor<1x2x8xf32>, tensor<2x4x6xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_filter_grad_c4_groups(%x: tensor<1x2x8xf32>, %dy: tensor<1x4x6xf32>) {
  // expected-error @+1 {{4 groups must divide the channels of the input, 2, and of dy, 4}}
  %r = weft.conv_filter_grad %x, %dy sizes = [3] low = [0] groups = 4
      : (tensor<1x2x8xf32>, tensor<1x4x6xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_filter_grad_c4_kernel(%x: tensor<1x2x8xf32>, %dy: tensor<1x4x6xf32>) {
  // expected-error @+1 {{kernel size along spatial axis 0 must be positive, got 0}}
  %r = weft.conv_filter_grad %x, %dy sizes = [0] low = [0]
      : (tensor<1x2x8xf32>, tensor<1x4x6xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @grid_sample_grad_c1_dtype(%dy: tensor<1x3x4x4xi32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{dy must be float, of rank 4 or 5, got 'tensor<1x3x4x4xi32>'}}
  %r = weft.grid_sample_grad %dy, %g sizes = [8, 8]
      : (tensor<1x3x4x4xi32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_grad_c1_shape(%dy: tensor<1x3x4x5xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{dy must have shape [1, 3, 4, 4], got [1, 3, 4, 5]}}
  %r = weft.grid_sample_grad %dy, %g sizes = [8, 8]
      : (tensor<1x3x4x5xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_grad_c2_sizes(%dy: tensor<1x3x4x4xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{'sizes' must have 2 entries, one for each spatial axis, got 1}}
  %r = weft.grid_sample_grad %dy, %g sizes = [8]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_grad_c2_empty(%dy: tensor<1x3x4x4xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{input's axis 3 must have a size from 1 to 2^29, got 0}}
  %r = weft.grid_sample_grad %dy, %g sizes = [8, 0]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_grad_c2_derivative(%dy: tensor<1x3x4x4xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{derivative must be 2 orders from 0 to 4, got [-1, 0]}}
  %r = weft.grid_sample_grad %dy, %g sizes = [8, 8] derivative = [-1, 0]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @resize_grad_c1_dtype(%dy: tensor<2x8xi32>) {
  // expected-error @+1 {{dy must have a float dtype, got 'tensor<2x8xi32>'}}
  %r = weft.resize_grad %dy from = [4] axes = [1] sizes = [8] : (tensor<2x8xi32>) -> tensor<?x?xi32>
  return
}

// -----

func.func @resize_grad_c1_shape(%dy: tensor<2x8xf32>) {
  // expected-error @+1 {{dy must have shape [2, 6], got [2, 8]}}
  %r = weft.resize_grad %dy from = [4] axes = [1] scales = [1.5]
      : (tensor<2x8xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_grad_c2_from(%dy: tensor<2x8xf32>) {
  // expected-error @+1 {{'from' must have 1 entries, one for each axis, got 2}}
  %r = weft.resize_grad %dy from = [2, 4] axes = [1] sizes = [8]
      : (tensor<2x8xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @resize_grad_c2_axes(%dy: tensor<2x8xf32>) {
  // expected-error @+1 {{axis 1 is named twice}}
  %r = weft.resize_grad %dy from = [4, 4] axes = [1, -1] sizes = [8, 8]
      : (tensor<2x8xf32>) -> tensor<?x?xf32>
  return
}
