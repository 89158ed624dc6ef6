// RUN: weft-opt %s --weft-assign-devices=device=cuda:1 --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK-LABEL: @inputs_and_outputs_follow_the_option
// CHECK-SAME: {weft.device = "cuda:1"}) -> (tensor<4xf32> {weft.device = "cuda:1"})
// CHECK-NOT: weft.transfer
func.func @inputs_and_outputs_follow_the_option(%x: tensor<4xf32>) -> tensor<4xf32> {
  %same = weft.to %x device = "cuda" : (tensor<4xf32>) -> tensor<4xf32>
  return %same : tensor<4xf32>
}

// -----

// CHECK-LABEL: @widens_after_the_copy
// CHECK: %[[COPY:.*]] = weft.transfer %arg0 to gpu 1 non_blocking : (tensor<4xui8>)
// CHECK: weft.to %[[COPY]]
func.func @widens_after_the_copy(%x: tensor<4xui8> {weft.device = "cpu"}) -> tensor<4xf32> {
  %wide = weft.to %x : (tensor<4xui8>) -> tensor<4xf32>
  %y = weft.to %wide device = "cuda" non_blocking : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: @narrows_before_the_copy
// CHECK: %[[COPY:.*]] = weft.transfer %{{.*}} : (tensor<4xf16>)
// CHECK-NEXT: return %[[COPY]]
func.func @narrows_before_the_copy(%x: tensor<4xf32>) -> tensor<4xf16> {
  %there = weft.to %x device = "cpu" : (tensor<4xf32>) -> tensor<4xf32>
  %y = weft.to %there : (tensor<4xf32>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

// CHECK-LABEL: @a_round_trip_keeps_only_its_casts
// CHECK-NOT: weft.transfer
// CHECK: -> tensor<4xf16>
// CHECK-NOT: weft.transfer
// CHECK: return
func.func @a_round_trip_keeps_only_its_casts(%x: tensor<4xf32>) -> tensor<4xf32> {
  %there = weft.to %x device = "cpu" : (tensor<4xf32>) -> tensor<4xf16>
  %back = weft.to %there device = "default" : (tensor<4xf16>) -> tensor<4xf32>
  return %back : tensor<4xf32>
}

// -----

// CHECK-LABEL: @a_cpu_scalar_goes_with_any_device
// CHECK: %[[COPY:.*]] = weft.transfer %arg1 to gpu 1
// CHECK: weft.mul %arg0, %[[COPY]]
func.func @a_cpu_scalar_goes_with_any_device(%x: tensor<4xf32>, %s: tensor<f32> {weft.device = "cpu"})
    -> tensor<4xf32> {
  %y = weft.mul %x, %s : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @mixed(%x: tensor<4xf32>, %y: tensor<4xf32> {weft.device = "cuda:0"}) -> tensor<4xf32> {
  // expected-error @+1 {{'weft.add' op needs its operands on one device, got cuda:1 and cuda:0}}
  %z = weft.add %x, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

func.func @item_c1(%n: tensor<1xi64> {weft.device = "cuda"}) -> tensor<?xi64> {
  // expected-error @+1 {{reads input 'input0' before the graph runs, so it must be on the CPU, got cuda:1}}
  %size = weft.item %n[0] : tensor<1xi64> -> index
  %y = weft.iota sizes = [%size] axis = 0 : (index) -> tensor<?xi64>
  return %y : tensor<?xi64>
}

// -----

// expected-error @+1 {{'weft.device' must be "cpu", "cuda", "cuda:N" or "default", got "gpu"}}
func.func @misspelt(%x: tensor<4xf32> {weft.device = "gpu"}) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
