// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @to
func.func @to(%x: tensor<1x3x8xui8>) {
  // CHECK-NEXT: weft.to %arg0 :
  %0 = weft.to %x : (tensor<1x3x8xui8>) -> tensor<1x3x8xf32>
  // CHECK-NEXT: weft.to %arg0 :
  %1 = weft.to %x memory_format = preserve : (tensor<1x3x8xui8>) -> tensor<1x3x8xi1>
  // CHECK-NEXT: weft.to %arg0 memory_format = contiguous copy :
  %2 = weft.to %x memory_format = contiguous copy : (tensor<1x3x8xui8>) -> tensor<1x3x8xbf16>
  // CHECK-NEXT: weft.to %arg0 memory_format = channels_last device = "cpu:0" non_blocking :
  %3 = weft.to %x memory_format = channels_last device = "cpu:0" non_blocking
      : (tensor<1x3x8xui8>) -> tensor<1x3x8xui8>
  return
}

// CHECK-LABEL: @numbers
func.func @numbers(%x: tensor<3x?xf32>, %pads: tensor<2x2xi32>, %scale: tensor<f32>) {
  // CHECK-NEXT: weft.constant dense<[1, 10, 100]> : tensor<3xui16>
  %0 = weft.constant dense<"0x01000A006400"> : tensor<3xui16>
  // CHECK-NEXT: weft.size %arg0, -1 : tensor<3x?xf32>
  %1 = weft.size %x, -1 : tensor<3x?xf32>
  // CHECK-NEXT: weft.item %arg1[1, 0] : tensor<2x2xi32> -> index
  %2 = weft.item %pads[1, 0] : tensor<2x2xi32> -> index
  // CHECK-NEXT: weft.item %arg2[] : tensor<f32> -> f64
  %3 = weft.item %scale[] : tensor<f32> -> f64
  return
}

// CHECK-LABEL: @parameters
// CHECK-SAME: {weft.name = "image", weft.sizes = ["N", ""]}
// CHECK-SAME: {weft.layout = #weft.layout<[1, 0]>}
// CHECK-SAME: {weft.layout = #weft.layout<[0, 1], pitched>}
// CHECK-SAME: {weft.layout = #weft.layout<[0], strided>}
// CHECK-SAME: {weft.layout = #weft.layout<[]>, weft.name = "total"}
func.func private @parameters(
    tensor<?x3xf32> {weft.name = "image", weft.sizes = ["N", ""]},
    tensor<2x3xf32> {weft.layout = #weft.layout<[1, 0], dense>},
    tensor<2x3xf32> {weft.layout = #weft.layout<[0, 1], pitched>},
    tensor<2xf32> {weft.layout = #weft.layout<[0], strided>})
    -> (tensor<f32> {weft.layout = #weft.layout<[]>, weft.name = "total"})
