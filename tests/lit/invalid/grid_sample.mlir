// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @grid_sample_c1_input(%x: tensor<3x8x8xf32>, %g: tensor<3x4x1xf32>) {
  // expected-error @+1 {{input must have rank 4 or 5, got 3}}
  %r = weft.grid_sample %x, %g : (tensor<3x8x8xf32>, tensor<3x4x1xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c1_grid(%x: tensor<1x3x8x8xf32>, %g: tensor<4x4x2xf32>) {
  // expected-error @+1 {{grid must have the input's rank, 4, got 3}}
  %r = weft.grid_sample %x, %g : (tensor<1x3x8x8xf32>, tensor<4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c2(%x: tensor<1x3x8x8xf32>, %g: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{grid's last dimension must be 2, got 3}}
  %r = weft.grid_sample %x, %g : (tensor<1x3x8x8xf32>, tensor<1x4x4x3xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c2_volume(%x: tensor<1x1x8x8x8xf32>, %g: tensor<1x4x4x4x2xf32>) {
  // expected-error @+1 {{grid's last dimension must be 3, got 2}}
  %r = weft.grid_sample %x, %g
      : (tensor<1x1x8x8x8xf32>, tensor<1x4x4x4x2xf32>) -> tensor<?x?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c3(%x: tensor<1x3x8x8xf32>, %g: tensor<2x4x4x2xf32>) {
  // expected-error @+1 {{grid must have the input's batch size, 1, got 2}}
  %r = weft.grid_sample %x, %g : (tensor<1x3x8x8xf32>, tensor<2x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c4_grid(%x: tensor<1x3x8x8xf32>, %g: tensor<1x4x4x2xi32>) {
  // expected-error @+1 {{grid must have a float dtype, got 'i32'}}
  %r = weft.grid_sample %x, %g : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xi32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c4_input(%x: tensor<1x3x8x8xcomplex<f32>>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{input must have a real dtype, got 'complex<f32>'}}
  %r = weft.grid_sample %x, %g
      : (tensor<1x3x8x8xcomplex<f32>>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c5_empty(%x: tensor<1x3x0x8xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{input's axis 2 must have a size from 1 to 2^29, got 0}}
  %r = weft.grid_sample %x, %g : (tensor<1x3x0x8xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c5_input(%x: tensor<1x1x1x536870913xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{input's axis 3 must have a size from 1 to 2^29, got 536870913}}
  %r = weft.grid_sample %x, %g
      : (tensor<1x1x1x536870913xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c5_grid(%x: tensor<1x3x8x8xf32>, %g: tensor<1x536870913x1x2xf32>) {
  // expected-error @+1 {{grid's axis 1 must have a size of 2^29 at most, got 536870913}}
  %r = weft.grid_sample %x, %g
      : (tensor<1x3x8x8xf32>, tensor<1x536870913x1x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c6(%x: tensor<1x3x8x8xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{takes a fill only with padding zeros, got padding border}}
  %r = weft.grid_sample %x, %g padding = border fill = 1.0
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_unknown_mode(%x: tensor<1x3x8x8xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{attribute 'mode' [bilinear, nearest, bicubic]}}
  %r = weft.grid_sample %x, %g mode = cubic
      : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c6_masked(%x: tensor<1x1x2x2xf32>, %g: tensor<1x1x1x2xf32>) {
  // expected-error @+1 {{fill}}
  %r = weft.grid_sample %x, %g padding = masked fill = 1.0
      : (tensor<1x1x2x2xf32>, tensor<1x1x1x2xf32>) -> !weft.masked<1x1x1x1xf32>
  return
}

// -----

func.func @grid_sample_c7_count(%x: tensor<1x3x4x4xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{derivative must be 2 orders from 0 to 4, got [1]}}
  %r = weft.grid_sample %x, %g derivative = [1]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}

// -----

func.func @grid_sample_c7_order(%x: tensor<1x3x4x4xf32>, %g: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{derivative must be 2 orders from 0 to 4, got [0, 5]}}
  %r = weft.grid_sample %x, %g derivative = [0, 5]
      : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<?x?x?x?xf32>
  return
}
