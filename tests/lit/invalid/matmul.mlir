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

// -----

func.func @einsum_c1_none() {
  // expected-error @+1 {{equation '' has 1 terms, but there are 0 operands}}
  %r = weft.einsum "" : () -> tensor<f32>
  return
}

// -----

func.func @einsum_c1_dtypes(%x: tensor<2x3xf32>, %y: tensor<2x3xf64>) {
  // expected-error @+1 {{operands must have one dtype, and not i1}}
  %r = weft.einsum "ij,ij" %x, %y : (tensor<2x3xf32>, tensor<2x3xf64>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c2_count(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{equation 'ij,jk' has 2 terms, but there are 1 operands}}
  %r = weft.einsum "ij, jk" %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c2_letters(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{a term must hold letters and at most one '...', got 'i1'}}
  %r = weft.einsum "i1" %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c2_ellipses(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{a term must hold letters and at most one '...', got '...i...'}}
  %r = weft.einsum "ij->...i..." %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c2_rank(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{term 'i...jk' does not fit operand 0, 'tensor<2x3xf32>'}}
  %r = weft.einsum "i...jk" %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c3_twice(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the result's letters must be distinct and occur in an operand, got 'ij->ii'}}
  %r = weft.einsum "ij->ii" %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c3_new(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the result's letters must be distinct and occur in an operand, got 'ij->k'}}
  %r = weft.einsum "ij->k" %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c4_diagonal(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{operand 0 repeats 'i' with sizes 2 and 3}}
  %r = weft.einsum "ii" %x : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c4_broadcast(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{sizes of 'j' [3] and [2] do not broadcast}}
  %r = weft.einsum "ij,jk" %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @einsum_c5(%x: tensor<1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{the product up to operand 1 has 14 axes, but 12 is the most}}
  %r = weft.einsum "abcdefg,hijklmn" %x, %x
      : (tensor<1x1x1x1x1x1x1xf32>, tensor<1x1x1x1x1x1x1xf32>) -> tensor<f32>
  return
}

// -----

func.func @attention_c1_rank(%x: tensor<2x3xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{query, key and value must have rank 2 to 9, got 'tensor<3xf32>'}}
  %r = weft.attention %x, %y, %x
      : (tensor<2x3xf32>, tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c1_dtypes(%x: tensor<2x3xf32>, %y: tensor<2x3xf16>) {
  // expected-error @+1 {{query, key and value must have one float dtype}}
  %r = weft.attention %x, %y, %x
      : (tensor<2x3xf32>, tensor<2x3xf16>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c2_depth(%x: tensor<2x3xf32>, %y: tensor<2x4xf32>) {
  // expected-error @+1 {{query and key must have one last size, got 3 and 4}}
  %r = weft.attention %x, %y, %x
      : (tensor<2x3xf32>, tensor<2x4xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c2_keys(%x: tensor<2x3xf32>, %y: tensor<5x3xf32>) {
  // expected-error @+1 {{there are 5 keys, but 2 values}}
  %r = weft.attention %x, %y, %x
      : (tensor<2x3xf32>, tensor<5x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c3(%x: tensor<4x2x3xf32>, %y: tensor<5x2x3xf32>) {
  // expected-error @+1 {{batch shapes [4] and [5] do not broadcast}}
  %r = weft.attention %x, %y, %x
      : (tensor<4x2x3xf32>, tensor<5x2x3xf32>, tensor<4x2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c4_dtype(%x: tensor<2x3xf32>, %m: tensor<2xi32>) {
  // expected-error @+1 {{mask must be bool or float, got 'tensor<2xi32>'}}
  %r = weft.attention %x, %x, %x mask = %m
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c4_shape(%x: tensor<2x3xf32>, %m: tensor<3xi1>) {
  // expected-error @+1 {{mask of shape [3] does not broadcast to [2, 2]}}
  %r = weft.attention %x, %x, %x mask = %m
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<3xi1>) -> tensor<2x3xf32>
  return
}

// -----

func.func @attention_c5(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{scale must be finite, got nan}}
  %r = weft.attention %x, %x, %x scale = nan
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}
