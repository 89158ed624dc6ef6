// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @max_pool_c1_rank(%x: tensor<2x8xf32>) {
  // expected-error @+1 {{input must have rank 3, 4 or 5, got 'tensor<2x8xf32>'}}
  %r = weft.max_pool %x window = [2] : (tensor<2x8xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @max_pool_c1_complex(%x: tensor<1x2x8xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.max_pool %x window = [2] : (tensor<1x2x8xcomplex<f32>>) -> tensor<?x?x?xcomplex<f32>>
  return
}

// -----

func.func @max_pool_c2_window(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{'window' must have 1 entries, one for each spatial axis, got 2}}
  %r = weft.max_pool %x window = [2, 2] : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c2_high(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{'high' must have 1 entries, one for each spatial axis, got 0}}
  %r = weft.max_pool %x window = [2] high = [] : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c3_window(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{window must be from 1 to 2^20, got 0}}
  %r = weft.max_pool %x window = [0] : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c3_strides(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{strides must be from 1 to 2^20, got 0}}
  %r = weft.max_pool %x window = [2] strides = [0] : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c3_dilations(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{dilations must be from 1 to 2^20, got 1048577}}
  %r = weft.max_pool %x window = [2] dilations = [1048577]
      : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c3_low(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{low must be from 0 to 2^20, got -1}}
  %r = weft.max_pool %x window = [2] low = [-1] : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c3_taps(%x: tensor<1x2x?x?xf32>) {
  // expected-error @+1 {{a window must have 2^30 elements at most, got 4294967296}}
  %r = weft.max_pool %x window = [65536, 65536] : (tensor<1x2x?x?xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @max_pool_c4_reach(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{no window of reach 10 fits spatial axis 0 of size 8, padded by 1 and 0}}
  %r = weft.max_pool %x window = [4] low = [1] dilations = [3]
      : (tensor<1x2x8xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c4_empty(%x: tensor<1x2x0xf32>) {
  // expected-error @+1 {{no window of reach 2 fits spatial axis 0 of size 0, padded by 1 and 1}}
  %r = weft.max_pool %x window = [2] low = [1] high = [1] : (tensor<1x2x0xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_c3_windows(%x: tensor<1x2x1099511627776xf32>) {
  // expected-error @+1 {{the set of windows must have at most 2^48 elements}}
  %r = weft.max_pool %x window = [1024] strides = [1]
      : (tensor<1x2x1099511627776xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @max_pool_indices_c3(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{window must be from 1 to 2^20, got 0}}
  %r = weft.max_pool_indices %x window = [0] : (tensor<1x2x8xf32>) -> tensor<?x?x?xi64>
  return
}

// -----

func.func @max_pool_take_c5_dtype(%x: tensor<1x2x8xf32>, %v: tensor<1x2x8xi32>) {
  // expected-error @+1 {{values must have a float dtype, got 'tensor<1x2x8xi32>'}}
  %r = weft.max_pool_take %x, %v window = [2]
      : (tensor<1x2x8xf32>, tensor<1x2x8xi32>) -> tensor<?x?x?xi32>
  return
}

// -----

func.func @max_pool_take_c5_shape(%x: tensor<1x2x8xf32>, %v: tensor<1x2x4xf32>) {
  // expected-error @+1 {{values must have shape [1, 2, 8], got [1, 2, 4]}}
  %r = weft.max_pool_take %x, %v window = [2]
      : (tensor<1x2x8xf32>, tensor<1x2x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @maxpool_grad_c3(%x: tensor<1x2x8xf32>, %dy: tensor<1x2x4xf32>) {
  // expected-error @+1 {{strides must be from 1 to 2^20, got 0}}
  %r = weft.maxpool_grad %x, %dy window = [2] strides = [0]
      : (tensor<1x2x8xf32>, tensor<1x2x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @maxpool_grad_c5_dtype(%x: tensor<1x2x8xf32>, %dy: tensor<1x2x4xi32>) {
  // expected-error @+1 {{dy must have a float dtype, got 'tensor<1x2x4xi32>'}}
  %r = weft.maxpool_grad %x, %dy window = [2]
      : (tensor<1x2x8xf32>, tensor<1x2x4xi32>) -> tensor<?x?x?xi32>
  return
}

// -----

func.func @maxpool_grad_c5_shape(%x: tensor<1x2x8xf32>, %dy: tensor<1x2x5xf32>) {
  // expected-error @+1 {{dy must have shape [1, 2, 4], got [1, 2, 5]}}
  %r = weft.maxpool_grad %x, %dy window = [2]
      : (tensor<1x2x8xf32>, tensor<1x2x5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @maxpool_grad_c5_rank(%x: tensor<1x2x8xf32>, %dy: tensor<2x4xf32>) {
  // expected-error @+1 {{dy must have shape [1, 2, 4], got [2, 4]}}
  %r = weft.maxpool_grad %x, %dy window = [2]
      : (tensor<1x2x8xf32>, tensor<2x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @avg_pool_c5(%x: tensor<1x2x8xui8>) {
  // expected-error @+1 {{input must have a float dtype, got 'tensor<1x2x8xui8>'}}
  %r = weft.avg_pool %x window = [2] : (tensor<1x2x8xui8>) -> tensor<?x?x?xui8>
  return
}

// -----

func.func @avgpool_grad_c5(%x: tensor<1x2x8xf32>, %dy: tensor<1x2x4xf32>) {
  // expected-error @+1 {{dy must have shape [1, 1, 8], got [1, 2, 4]}}
  %r = weft.avgpool_grad %x, %dy window = [2] format = nhwc
      : (tensor<1x2x8xf32>, tensor<1x2x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @maxpool_grad_c3_block(%x: tensor<1x1x1x1x1xf32>) {
  // expected-error @+1 {{the block of one stride along each axis must have at most 2^48 elements}}
  %r = weft.maxpool_grad %x, %x window = [1, 1, 1] strides = [1048576, 1048576, 1048576]
      : (tensor<1x1x1x1x1xf32>, tensor<1x1x1x1x1xf32>) -> tensor<1x1x1x1x1xf32>
  return
}
