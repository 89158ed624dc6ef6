// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @kernel_yield(%x: tensor<3xf32>) {
  // expected-error @+1 {{must yield a 'tensor<4xf32>'}}
  %r = weft.kernel #weft.layout<[0]> because "test" {
    weft.yield %x : tensor<3xf32>
  } : tensor<4xf32>
  return
}

// -----

func.func @kernel_layout(%x: tensor<3xf32>) {
  // expected-error @+1 {{layout must have 1 axes}}
  %r = weft.kernel #weft.layout<[0, 1]> because "test" {
    weft.yield %x : tensor<3xf32>
  } : tensor<3xf32>
  return
}

// -----

func.func @kernel_slot(%x: tensor<3xf32>) {
  // expected-error @+1 {{needs both a home and a slot, or neither}}
  %r = weft.kernel #weft.layout<[0]> because "test" {
    weft.yield %x : tensor<3xf32>
  } {slot = 0} : tensor<3xf32>
  return
}

// -----

func.func @kernel_body(%x: tensor<3xf32>) {
  // expected-error @+1 {{may hold only maps and anchors, got weft.size}}
  %r = weft.kernel #weft.layout<[0]> because "test" {
    %n = weft.size %x, 0 : tensor<3xf32>
    weft.yield %x : tensor<3xf32>
  } : tensor<3xf32>
  return
}

// -----

func.func @pack_filter_rank(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{filter must have rank 3 or more, got 2}}
  %r = weft.pack_filter %x groups = 1 block = 8 : (tensor<4x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @pack_filter_odd(%x: tensor<4x3x1xbf16>) {
  // expected-error @+1 {{pairs need a bf16 filter with an even number of input channels}}
  %r = weft.pack_filter %x groups = 1 block = 8 pairs : (tensor<4x3x1xbf16>) -> tensor<?x?x?x?x?xf32>
  return
}

// -----

func.func @packed_conv_pairs(%x: tensor<1x2x8xf32>, %w: tensor<1x1x1x3x8xf32>, %n: index) {
  // expected-error @+1 {{pairs need a bf16 input, the direct algorithm and channels in the lanes}}
  %r = weft.packed_conv %x, %w, %n strides = [1] dilations = [1] lanes = channels pairs
      : (tensor<1x2x8xf32>, tensor<1x1x1x3x8xf32>, index) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @packed_conv_rank(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %n: index) {
  // expected-error @+1 {{needs an input, a packed filter, strides and dilations of one spatial rank}}
  %r = weft.packed_conv %x, %w, %n strides = [1] dilations = [1] lanes = width
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, index) -> tensor<?x?x?xf32>
  return
}
