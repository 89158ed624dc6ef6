// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @constant_c1() {
  // expected-error @+1 {{value must be a dense or a dense_resource attribute}}
  %r = weft.constant sparse<[[0]], [1.0]> : tensor<3xf32>
  return
}

// -----

func.func @to_c1(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{channels_last needs rank 3 or more, got 2}}
  %r = weft.to %x memory_format = channels_last : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @to_c2(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{device must be "cpu", "cuda", "cuda:N" or "default", got "cuda:01"}}
  %r = weft.to %x device = "cuda:01" : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @size_c1(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %r = weft.size %x, 1 : tensor<3xf32>
  return
}

// -----

func.func @item_c1_computed(%x: tensor<2xi64>) {
  %y = weft.neg %x : (tensor<2xi64>) -> tensor<2xi64>
  // expected-error @+1 {{must read an argument of the graph that has a static shape}}
  %r = weft.item %y[0] : tensor<2xi64> -> index
  return
}

// -----

func.func @item_c1_dynamic(%x: tensor<?xi64>) {
  // expected-error @+1 {{must read an argument of the graph that has a static shape}}
  %r = weft.item %x[0] : tensor<?xi64> -> index
  return
}

// -----

func.func @item_c2_count(%x: tensor<2xi64>) {
  // expected-error @+1 {{position [0, 0] is not inside 'tensor<2xi64>'}}
  %r = weft.item %x[0, 0] : tensor<2xi64> -> index
  return
}

// -----

func.func @item_c2_range(%x: tensor<2xi64>) {
  // expected-error @+1 {{position [2] is not inside 'tensor<2xi64>'}}
  %r = weft.item %x[2] : tensor<2xi64> -> index
  return
}

// -----

func.func @item_c3_index(%x: tensor<3xf32>) {
  // expected-error @+1 {{gives index for i32 and i64, and f64 for f32 and f64, got 'index' for 'f32'}}
  %r = weft.item %x[0] : tensor<3xf32> -> index
  return
}

// -----

func.func @item_c3_scale(%x: tensor<2xi64>) {
  // expected-error @+1 {{gives index for i32 and i64, and f64 for f32 and f64, got 'f64' for 'i64'}}
  %r = weft.item %x[0] : tensor<2xi64> -> f64
  return
}

// -----

func.func @iota_c1_axis() {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %r = weft.iota sizes = [3] axis = 1 : () -> tensor<3xi64>
  return
}

// -----

func.func @iota_c1_negative() {
  // expected-error @+1 {{got -3}}
  %r = weft.iota sizes = [-3] axis = 0 : () -> tensor<?xi64>
  return
}
