// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @encoding(%x: tensor<3xf32,"packed">) {
  // expected-error @+1 {{operand 0 must be a ranked tensor with no encoding}}
  %r = weft.neg %x : (tensor<3xf32,"packed">) -> tensor<3xf32>
  return
}

// -----

func.func @dtype(%x: tensor<3xi4>) {
  // expected-error @+1 {{operand 0 must have dtype i1, i8 to i64, ui8 to ui64, f16, bf16, f32, f64}}
  %r = weft.to %x : (tensor<3xi4>) -> tensor<3xf32>
  return
}

// -----

func.func @result_dtype(%x: tensor<3xf32>) {
  // expected-error @+1 {{complex<f32> or complex<f64>, got 'si32'}}
  %r = weft.to %x : (tensor<3xf32>) -> tensor<3xsi32>
  return
}

// -----

func.func @rank(%x: tensor<1xf32>) {
  // expected-error @+1 {{result must have rank 12 at most, got 13}}
  %r = weft.reshape %x to [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
      : (tensor<1xf32>) -> tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @operand_size(%x: tensor<1099511627777xf32>) {
  // expected-error @+1 {{operand 0 must have sizes up to 2^40 and at most 2^48 elements}}
  %r = weft.neg %x : (tensor<1099511627777xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @result_size(%x: tensor<1099511627776xf32>) {
  // expected-error @+1 {{size of the result's axis 0 must be from 0 to 2^40, got 2199023255552}}
  %r = weft.concat %x, %x axis = 0
      : (tensor<1099511627776xf32>, tensor<1099511627776xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @result_count(%x: tensor<33554432x1xf32>, %y: tensor<33554432xf32>) {
  // expected-error @+1 {{result must have at most 2^48 elements, got shape [33554432, 33554432]}}
  %r = weft.add %x, %y : (tensor<33554432x1xf32>, tensor<33554432xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @wrong_result_dtype(%x: tensor<3xi32>) {
  // expected-error @+1 {{result type must be 'tensor<3xf32>', got 'tensor<3xi32>'}}
  %r = weft.div %x, %x : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return
}

// -----

func.func @wrong_result_size(%x: tensor<3xf32>) {
  // expected-error @+1 {{result type must be 'tensor<5xf32>', got 'tensor<4xf32>'}}
  %r = weft.pad %x low = [1] high = [1] : (tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @wrong_result_rank(%x: tensor<3xf32>) {
  // expected-error @+1 {{result type must be 'tensor<3xf32>', got 'tensor<?x?xf32>'}}
  %r = weft.neg %x : (tensor<3xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @operand_without_entry(%x: tensor<3xf32>, %n: index) {
  // expected-error @+1 {{'sizes' has 0 dynamic entries, but 1 operands}}
  %r = "weft.reshape"(%x, %n) <{static_sizes = array<i64: 3>}>
      : (tensor<3xf32>, index) -> tensor<?xf32>
  return
}
