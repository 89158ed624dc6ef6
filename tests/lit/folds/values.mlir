// RUN: weft-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @to_same
// CHECK-NEXT: return %arg0
func.func @to_same(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.to %x non_blocking : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @to_copy_stays
// CHECK-NEXT: weft.to %arg0 copy
func.func @to_copy_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.to %x copy : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @to_format_stays
// CHECK-NEXT: weft.to %arg0 memory_format = contiguous
func.func @to_format_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.to %x memory_format = contiguous : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @to_and_back
// CHECK-NEXT: return %arg0
func.func @to_and_back(%x: tensor<3xf16>) -> tensor<3xf16> {
  %0 = weft.to %x : (tensor<3xf16>) -> tensor<3xf32>
  %1 = weft.to %0 : (tensor<3xf32>) -> tensor<3xf16>
  return %1 : tensor<3xf16>
}

// CHECK-LABEL: @to_through_wider
// CHECK-NEXT: weft.to %arg0 : (tensor<3xui8>) -> tensor<3xf32>
// CHECK-NEXT: return
func.func @to_through_wider(%x: tensor<3xui8>) -> tensor<3xf32> {
  %0 = weft.to %x : (tensor<3xui8>) -> tensor<3xi32>
  %1 = weft.to %0 : (tensor<3xi32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @to_through_narrower_stays
// CHECK-NEXT: weft.to %arg0 : (tensor<3xf32>) -> tensor<3xf16>
// CHECK-NEXT: weft.to
func.func @to_through_narrower_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.to %x : (tensor<3xf32>) -> tensor<3xf16>
  %1 = weft.to %0 : (tensor<3xf16>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @to_rounding_twice_stays
// CHECK-NEXT: weft.to %arg0 : (tensor<3xf64>) -> tensor<3xf32>
// CHECK-NEXT: weft.to
func.func @to_rounding_twice_stays(%x: tensor<3xf64>) -> tensor<3xf16> {
  %0 = weft.to %x : (tensor<3xf64>) -> tensor<3xf32>
  %1 = weft.to %0 : (tensor<3xf32>) -> tensor<3xf16>
  return %1 : tensor<3xf16>
}

// CHECK-LABEL: @to_through_other_half_stays
// CHECK-NEXT: weft.to %arg0 : (tensor<3xf16>) -> tensor<3xbf16>
// CHECK-NEXT: weft.to
func.func @to_through_other_half_stays(%x: tensor<3xf16>) -> tensor<3xf32> {
  %0 = weft.to %x : (tensor<3xf16>) -> tensor<3xbf16>
  %1 = weft.to %0 : (tensor<3xbf16>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @to_through_unsigned_stays
// CHECK-NEXT: weft.to %arg0 : (tensor<3xi8>) -> tensor<3xui16>
// CHECK-NEXT: weft.to
func.func @to_through_unsigned_stays(%x: tensor<3xi8>) -> tensor<3xi32> {
  %0 = weft.to %x : (tensor<3xi8>) -> tensor<3xui16>
  %1 = weft.to %0 : (tensor<3xui16>) -> tensor<3xi32>
  return %1 : tensor<3xi32>
}

// As a float 300 saturates, and as an integer it wraps around.
// CHECK-LABEL: @to_through_float_stays
// CHECK-NEXT: weft.to %arg0 : (tensor<3xi16>) -> tensor<3xf32>
// CHECK-NEXT: weft.to
func.func @to_through_float_stays(%x: tensor<3xi16>) -> tensor<3xi8> {
  %0 = weft.to %x : (tensor<3xi16>) -> tensor<3xf32>
  %1 = weft.to %0 : (tensor<3xf32>) -> tensor<3xi8>
  return %1 : tensor<3xi8>
}

// CHECK-LABEL: @to_keeps_inner_copy
// CHECK-NEXT: weft.to %arg0 copy : (tensor<3xf16>) -> tensor<3xf16>
func.func @to_keeps_inner_copy(%x: tensor<3xf16>) -> tensor<3xf16> {
  %0 = weft.to %x copy : (tensor<3xf16>) -> tensor<3xf32>
  %1 = weft.to %0 : (tensor<3xf32>) -> tensor<3xf16>
  return %1 : tensor<3xf16>
}

// CHECK-LABEL: @to_keeps_inner_format
// CHECK-NEXT: weft.to %arg0 memory_format = channels_last
func.func @to_keeps_inner_format(%x: tensor<1x2x3xf16>) -> tensor<1x2x3xf64> {
  %0 = weft.to %x memory_format = channels_last : (tensor<1x2x3xf16>) -> tensor<1x2x3xf32>
  %1 = weft.to %0 : (tensor<1x2x3xf32>) -> tensor<1x2x3xf64>
  return %1 : tensor<1x2x3xf64>
}

// CHECK-LABEL: @equal_constants
// CHECK-NEXT: %[[C:.*]] = weft.constant
// CHECK-NEXT: weft.sub %[[C]], %[[C]]
func.func @equal_constants() -> tensor<3xf32> {
  %0 = weft.constant dense<2.0> : tensor<3xf32>
  %1 = weft.constant dense<2.0> : tensor<3xf32>
  %2 = weft.sub %0, %1 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @size
// CHECK-NEXT: %[[STATIC:.*]] = arith.constant 3 : index
// CHECK-NEXT: %[[DYNAMIC:.*]] = weft.size %arg0, 0
// CHECK-NEXT: return %[[DYNAMIC]], %[[STATIC]]
func.func @size(%x: tensor<?x3xf32>) -> (index, index) {
  %0 = weft.size %x, 0 : tensor<?x3xf32>
  %1 = weft.size %x, -1 : tensor<?x3xf32>
  return %0, %1 : index, index
}
