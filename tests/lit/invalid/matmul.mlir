// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @matmul_c1_rank(%x: tensor<f32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{must have rank 1 to 9, got 'tensor<f32>' and 'tensor<3xf32>'}}
  %r = weft.matmul %x, %y : (tensor<f32>, tensor<3xf32>) -> tensor<f32>
  return
}

// -----

func.func @matmul_c1_dtypes(%x: tensor<3xf32>, %y: tensor<3xf64>) {
  // expected-error @+1 {{must have one dtype, and not i1, got 'tensor<3xf32>' and}}
  %r = weft.matmul %x, %y : (tensor<3xf32>, tensor<3xf64>) -> tensor<f64>
  return
}

// -----

func.func @matmul_c1_bool(%x: tensor<3xi1>, %y: tensor<3xi1>) {
  // expected-error @+1 {{must have one dtype, and not i1, got 'tensor<3xi1>' and}}
  %r = weft.matmul %x, %y : (tensor<3xi1>, tensor<3xi1>) -> tensor<i1>
  return
}

// -----

func.func @matmul_c2(%x: !weft.masked<2x3xf32>, %y: tensor<1x4xf32>) {
  // expected-error @+1 {{cannot multiply shapes [2, 3] and [1, 4]: the inner sizes differ}}
  %r = weft.matmul %x, %y : (!weft.masked<2x3xf32>, tensor<1x4xf32>) -> !weft.masked<2x4xf32>
  return
}

// -----

func.func @matmul_c3(%x: tensor<2x1x3xf32>, %y: tensor<5x3x1xf32>) {
  // expected-error @+1 {{batch shapes [2] and [5] do not broadcast}}
  %r = weft.matmul %x, %y : (tensor<2x1x3xf32>, tensor<5x3x1xf32>) -> tensor<?x1x1xf32>
  return
}

// -----

func.func @matmul_too_many_terms(%x: tensor<1048576x1048576xf32>, %y: tensor<1048576x1048576xf32>) {
  // expected-error @+1 {{the set of terms}}
  %r = weft.matmul %x, %y
      : (tensor<1048576x1048576xf32>, tensor<1048576x1048576xf32>) -> tensor<?x?xf32>
  return
}
