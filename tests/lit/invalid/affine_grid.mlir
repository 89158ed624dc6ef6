// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @affine_grid_c1_count(%t: tensor<1x2x3xf32>) {
  // expected-error @+1 {{must have 2 or 3 sizes, got 1}}
  %r = weft.affine_grid %t sizes = [8] : (tensor<1x2x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @affine_grid_c1_negative(%t: tensor<1x2x3xf32>) {
  // expected-error @+1 {{sizes must be from 0 to 2^29, got -1}}
  %r = weft.affine_grid %t sizes = [8, -1] : (tensor<1x2x3xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @affine_grid_c1_large(%t: tensor<1x2x3xf32>) {
  // expected-error @+1 {{sizes must be from 0 to 2^29, got 536870913}}
  %r = weft.affine_grid %t sizes = [536870913, 1] : (tensor<1x2x3xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @affine_grid_c2_rank(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{theta must have rank 3, got 2}}
  %r = weft.affine_grid %t sizes = [8, 8] : (tensor<2x3xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @affine_grid_c2_shape(%t: tensor<?x3x4xf32>) {
  // expected-error @+1 {{theta must have shape [N, 2, 3], got [?, 3, 4]}}
  %r = weft.affine_grid %t sizes = [8, 8] : (tensor<?x3x4xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @affine_grid_c3(%t: tensor<1x2x3xi32>) {
  // expected-error @+1 {{theta must have a float dtype, got 'i32'}}
  %r = weft.affine_grid %t sizes = [8, 8] : (tensor<1x2x3xi32>) -> tensor<?x?x?x?xf32>
  return
}
