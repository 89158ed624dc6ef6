// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @gather_c1_axis(%x: tensor<2x3xf32>, %i: tensor<2x1xi64>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %r = weft.gather %x, %i axis = 2
      : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<?x?xf32>
  return
}

// -----

func.func @gather_c1_rank(%x: tensor<2x3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{indices must be integers of rank 2, got 'tensor<2xi64>'}}
  %r = weft.gather %x, %i axis = 0
      : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<?xf32>
  return
}

// -----

func.func @gather_c1_dtype(%x: tensor<2xf32>, %i: tensor<2xi1>) {
  // expected-error @+1 {{indices must be integers of rank 1, got 'tensor<2xi1>'}}
  %r = weft.gather %x, %i axis = 0
      : (tensor<2xf32>, tensor<2xi1>) -> tensor<?xf32>
  return
}

// -----

func.func @gather_c2(%x: tensor<2x3xf32>, %i: tensor<4x5xi32>) {
  // expected-error @+1 {{indices may be no longer than the input along axis 0, got 4 and 2}}
  %r = weft.gather %x, %i axis = -1
      : (tensor<2x3xf32>, tensor<4x5xi32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @gather_c3_empty_axis(%x: tensor<2x0xf32>, %i: tensor<2x5xi32>) {
  // expected-error @+1 {{no index is in range for an empty axis, got shape [2, 5]}}
  %r = weft.gather %x, %i axis = 1
      : (tensor<2x0xf32>, tensor<2x5xi32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @scatter_c2(%x: tensor<2x3xf32>, %i: tensor<1x4xi32>, %v: tensor<1x4xf32>) {
  // expected-error @+1 {{indices may be no longer than the input along axis 1, got 4 and 3}}
  %r = weft.scatter %x, %i, %v axis = 0
      : (tensor<2x3xf32>, tensor<1x4xi32>, tensor<1x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @scatter_c4_dtype(%x: tensor<3xf32>, %i: tensor<4xi32>, %v: tensor<4xf16>) {
  // expected-error @+1 {{values must have the input's dtype 'f32', got 'f16'}}
  %r = weft.scatter %x, %i, %v axis = 0
      : (tensor<3xf32>, tensor<4xi32>, tensor<4xf16>) -> tensor<?xf32>
  return
}

// -----

func.func @scatter_c4_shape(%x: tensor<3xf32>, %i: tensor<4xi32>, %v: tensor<5xf32>) {
  // expected-error @+1 {{values must have shape [4], got [5]}}
  %r = weft.scatter %x, %i, %v axis = 0
      : (tensor<3xf32>, tensor<4xi32>, tensor<5xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @scatter_c5(%x: tensor<3xcomplex<f32>>, %i: tensor<4xi32>, %v: tensor<4xcomplex<f32>>) {
  // expected-error @+1 {{amin does not take dtype 'complex<f32>'}}
  %r = weft.scatter %x, %i, %v axis = 0 reduce = amin
      : (tensor<3xcomplex<f32>>, tensor<4xi32>, tensor<4xcomplex<f32>>) -> tensor<?xcomplex<f32>>
  return
}

// -----

func.func @topk_indices_c1_axis(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis -2 is out of range for rank 1}}
  %r = weft.topk_indices %x axis = -2 k = [1]
      : (tensor<3xf32>) -> tensor<?xi64>
  return
}

// -----

func.func @topk_indices_c1_dtype(%x: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{does not take dtype 'complex<f32>'}}
  %r = weft.topk_indices %x axis = 0 k = [1]
      : (tensor<3xcomplex<f32>>) -> tensor<?xi64>
  return
}

// -----

func.func @topk_indices_c2_entries(%x: tensor<3xf32>) {
  // expected-error @+1 {{'k' must have 1 entries, one for each axis named, got 2}}
  %r = weft.topk_indices %x axis = 0 k = [1, 1]
      : (tensor<3xf32>) -> tensor<?xi64>
  return
}

// -----

func.func @topk_indices_c2_range(%x: tensor<3xf32>) {
  // expected-error @+1 {{k must be from 0 to the axis's size 3, got 4}}
  %r = weft.topk_indices %x axis = 0 k = [4]
      : (tensor<3xf32>) -> tensor<?xi64>
  return
}

// -----

func.func @take_places(%x: tensor<3xf32>, %i: tensor<4xi32>) {
  // expected-error @+1 {{needs an axis that is in range, and i64 places of rank 1 or the input's}}
  %r = weft.take %x at %i axis = 0
      : (tensor<3xf32>, tensor<4xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @put_values(%x: tensor<3xf32>, %i: tensor<4xi64>, %v: tensor<4xf64>) {
  // expected-error @+1 {{values must have the input's rank and dtype}}
  %r = weft.put %v into %x at %i axis = 0
      : (tensor<3xf32>, tensor<4xi64>, tensor<4xf64>) -> tensor<?xf32>
  return
}

// -----

func.func @argsort_axis(%x: tensor<3xf32>, %i: index) {
  // expected-error @+1 {{axis 1 is out of range}}
  %r = weft.argsort %x first %i axis = 1
      : (tensor<3xf32>, index) -> tensor<?xi64>
  return
}

// -----

func.func @argsort_dtype(%x: tensor<3xf16>, %i: index) {
  // expected-error @+1 {{takes f32 and f64, and integers that are all valid}}
  %r = weft.argsort %x first %i axis = 0
      : (tensor<3xf16>, index) -> tensor<?xi64>
  return
}
