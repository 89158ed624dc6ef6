// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @masked_tensor_c1(%x: tensor<3xf32>, %m: tensor<3xi8>) {
  // expected-error @+1 {{mask must have dtype i1, got 'tensor<3xi8>' for data 'tensor<3xf32>'}}
  %r = weft.masked_tensor %x, %m : (tensor<3xf32>, tensor<3xi8>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @masked_tensor_c2_size(%x: tensor<2x3xf32>, %m: tensor<2xi1>) {
  // expected-error @+1 {{the mask of shape [2] does not broadcast to [2, 3]}}
  %r = weft.masked_tensor %x, %m : (tensor<2x3xf32>, tensor<2xi1>) -> !weft.masked<2x3xf32>
  return
}

// -----

func.func @masked_tensor_c2_rank(%x: tensor<3xf32>, %m: tensor<1x3xi1>) {
  // expected-error @+1 {{the mask of shape [1, 3] does not broadcast to [3]}}
  %r = weft.masked_tensor %x, %m : (tensor<3xf32>, tensor<1x3xi1>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @masked_tensor_masked_mask(%x: tensor<3xf32>, %m: !weft.masked<3xi1>) {
  // expected-error @+1 {{operand #1 must be a ranked tensor with no mask}}
  %r = weft.masked_tensor %x, %m : (tensor<3xf32>, !weft.masked<3xi1>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @from_lengths_c1(%x: tensor<2x3xf32>, %n: tensor<2xi64>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2, that of 'tensor<2x3xf32>'}}
  %r = weft.from_lengths %x, %n axis = 2 : (tensor<2x3xf32>, tensor<2xi64>) -> !weft.masked<2x3xf32>
  return
}

// -----

func.func @from_lengths_c2_dtype(%x: tensor<2x3xf32>, %n: tensor<2xf32>) {
  // expected-error @+1 {{lengths must be integers with fewer axes than the data, got}}
  %r = weft.from_lengths %x, %n axis = 1 : (tensor<2x3xf32>, tensor<2xf32>) -> !weft.masked<2x3xf32>
  return
}

// -----

func.func @from_lengths_c2_bool(%x: tensor<2x3xf32>, %n: tensor<2xi1>) {
  // expected-error @+1 {{got 'tensor<2xi1>' for 'tensor<2x3xf32>'}}
  %r = weft.from_lengths %x, %n axis = 1 : (tensor<2x3xf32>, tensor<2xi1>) -> !weft.masked<2x3xf32>
  return
}

// -----

func.func @from_lengths_c2_rank(%x: tensor<2x3xf32>, %n: tensor<2x3xi64>) {
  // expected-error @+1 {{got 'tensor<2x3xi64>' for 'tensor<2x3xf32>'}}
  %r = weft.from_lengths %x, %n axis = 1
      : (tensor<2x3xf32>, tensor<2x3xi64>) -> !weft.masked<2x3xf32>
  return
}

// -----

func.func @from_lengths_c2_size(%x: tensor<2x3xf32>, %n: tensor<3xi64>) {
  // expected-error @+1 {{of shape [3, 1] does not broadcast to [2, 3]}}
  %r = weft.from_lengths %x, %n axis = 1 : (tensor<2x3xf32>, tensor<3xi64>) -> !weft.masked<2x3xf32>
  return
}

// -----

func.func @from_coo_c1_dtype(%i: tensor<2x5xf32>, %v: tensor<5xf32>) {
  // expected-error @+1 {{indices must be integers of rank 2, got 'tensor<2x5xf32>'}}
  %r = weft.from_coo %i, %v sizes = [3, 4]
      : (tensor<2x5xf32>, tensor<5xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_coo_c1_rank(%i: tensor<5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{indices must be integers of rank 2, got 'tensor<5xi64>'}}
  %r = weft.from_coo %i, %v sizes = [3] : (tensor<5xi64>, tensor<5xf32>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @from_coo_c1_axes(%i: tensor<3x5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{indices must have a static first size from 1 to 2, got}}
  %r = weft.from_coo %i, %v sizes = [3, 4]
      : (tensor<3x5xi64>, tensor<5xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_coo_c1_dynamic(%i: tensor<?x5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{static first size from 1 to 2, got 'tensor<?x5xi64>'}}
  %r = weft.from_coo %i, %v sizes = [3, 4]
      : (tensor<?x5xi64>, tensor<5xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_coo_c2_values(%i: tensor<1x5xi64>, %v: tensor<5x3xf32>) {
  // expected-error @+1 {{values must have shape [5, 4], got [5, 3]}}
  %r = weft.from_coo %i, %v sizes = [3, 4]
      : (tensor<1x5xi64>, tensor<5x3xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_coo_c2_negative(%i: tensor<2x5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{got -4}}
  %r = weft.from_coo %i, %v sizes = [3, -4]
      : (tensor<2x5xi64>, tensor<5xf32>) -> !weft.masked<3x?xf32>
  return
}

// -----

func.func @from_csr_c1_count(%s: tensor<4xi64>, %c: tensor<5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{needs two sizes or more, got 1}}
  %r = weft.from_csr %s, %c, %v sizes = [3]
      : (tensor<4xi64>, tensor<5xi64>, tensor<5xf32>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @from_csr_c1_negative(%s: tensor<4xi64>, %c: tensor<5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{got -4}}
  %r = weft.from_csr %s, %c, %v sizes = [3, -4]
      : (tensor<4xi64>, tensor<5xi64>, tensor<5xf32>) -> !weft.masked<3x?xf32>
  return
}

// -----

func.func @from_csr_c2_starts(%s: tensor<4xi1>, %c: tensor<5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{row_starts must be integers of rank 1, got 'tensor<4xi1>'}}
  %r = weft.from_csr %s, %c, %v sizes = [3, 4]
      : (tensor<4xi1>, tensor<5xi64>, tensor<5xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_csr_c2_columns(%s: tensor<4xi64>, %c: tensor<1x5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{columns must be integers of rank 1, got 'tensor<1x5xi64>'}}
  %r = weft.from_csr %s, %c, %v sizes = [3, 4]
      : (tensor<4xi64>, tensor<1x5xi64>, tensor<5xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_csr_c2_rows(%s: tensor<3xi64>, %c: tensor<5xi64>, %v: tensor<5xf32>) {
  // expected-error @+1 {{row_starts must have 4 entries, one more than the rows, got 3}}
  %r = weft.from_csr %s, %c, %v sizes = [3, 4]
      : (tensor<3xi64>, tensor<5xi64>, tensor<5xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @from_csr_c2_values(%s: tensor<4xi64>, %c: tensor<5xi64>, %v: tensor<6xf32>) {
  // expected-error @+1 {{values must have shape [5], got [6]}}
  %r = weft.from_csr %s, %c, %v sizes = [3, 4]
      : (tensor<4xi64>, tensor<5xi64>, tensor<6xf32>) -> !weft.masked<3x4xf32>
  return
}

// -----

func.func @to_tensor_c1(%m: !weft.masked<3xf32>, %fill: tensor<2xf32>) {
  // expected-error @+1 {{the fill of shape [2] does not broadcast to [3]}}
  %r = weft.to_tensor %m, %fill : (!weft.masked<3xf32>, tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @result_lacks_its_mask(%m: !weft.masked<3xf32>) {
  // expected-error @+1 {{'!weft.masked<3xf32>'}}
  %r = weft.neg %m : (!weft.masked<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @result_has_no_mask(%m: !weft.masked<3xf32>) {
  // expected-error @+1 {{'tensor<3xf32>'}}
  %r = weft.get_data %m : (!weft.masked<3xf32>) -> !weft.masked<3xf32>
  return
}

// -----

func.func @masked_dtype(%m: !weft.masked<3xi4>) {
  // expected-error @+1 {{operand 0 must have dtype i1, i8 to i64}}
  %r = weft.get_mask %m : (!weft.masked<3xi4>) -> tensor<3xi1>
  return
}

// -----

func.func @resize_takes_no_mask(%m: !weft.masked<3xf32>) {
  // expected-error @+1 {{operand #0 must be a ranked tensor with no mask}}
  %r = weft.resize %m axes = [0] sizes = [6] : (!weft.masked<3xf32>) -> !weft.masked<6xf32>
  return
}

// -----

func.func @from_coo_c3_empty(%i: tensor<2x1xi32>, %v: tensor<1xf32>) {
  // expected-error @+1 {{no index is in range for 1 entries in shape [0, 4]}}
  %m = weft.from_coo %i, %v sizes = [0, 4] : (tensor<2x1xi32>, tensor<1xf32>) -> !weft.masked<0x4xf32>
  return
}
