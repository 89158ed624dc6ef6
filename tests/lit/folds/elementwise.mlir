// RUN: weft-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @add_negative_zero
// CHECK-NEXT: return %arg0
func.func @add_negative_zero(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<-0.0> : tensor<f32>
  %1 = weft.add %x, %0 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// -0.0 + 0.0 is 0.0.
// CHECK-LABEL: @add_zero_stays
// CHECK: weft.add %arg0
func.func @add_zero_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<0.0> : tensor<f32>
  %1 = weft.add %x, %0 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @add_integer_zero
// CHECK-NEXT: return %arg0
func.func @add_integer_zero(%x: tensor<3xi32>) -> tensor<3xi32> {
  %0 = weft.constant dense<0> : tensor<i32>
  %1 = weft.add %x, %0 : (tensor<3xi32>, tensor<i32>) -> tensor<3xi32>
  return %1 : tensor<3xi32>
}

// CHECK-LABEL: @add_integer_zero_to_float_stays
// CHECK: weft.add %arg0
func.func @add_integer_zero_to_float_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<0> : tensor<i32>
  %1 = weft.add %x, %0 : (tensor<3xf32>, tensor<i32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @sub_zero
// CHECK-NEXT: return %arg0
func.func @sub_zero(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<0.0> : tensor<f32>
  %1 = weft.sub %x, %0 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @sub_negative_zero_stays
// CHECK: weft.sub %arg0
func.func @sub_negative_zero_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<-0.0> : tensor<f32>
  %1 = weft.sub %x, %0 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @mul_one
// CHECK-NEXT: return %arg0
func.func @mul_one(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<1.0> : tensor<f32>
  %1 = weft.mul %x, %0 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// NaN * 0.0 is NaN.
// CHECK-LABEL: @mul_zero_stays
// CHECK: weft.mul %arg0
func.func @mul_zero_stays(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<0.0> : tensor<f32>
  %1 = weft.mul %x, %0 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @div_one
// CHECK-NEXT: return %arg0
func.func @div_one(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = weft.constant dense<1> : tensor<i8>
  %1 = weft.div %x, %0 : (tensor<3xf32>, tensor<i8>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @promotion_stays
// CHECK: weft.div %arg0
func.func @promotion_stays(%x: tensor<3xi32>) -> tensor<3xf32> {
  %0 = weft.constant dense<1> : tensor<i32>
  %1 = weft.div %x, %0 : (tensor<3xi32>, tensor<i32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// The operand may have size 1, and the result then has size 3.
// CHECK-LABEL: @broadcast_stays
// CHECK: weft.mul %arg0
func.func @broadcast_stays(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = weft.constant dense<1.0> : tensor<3xf32>
  %1 = weft.mul %x, %0 : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// (inf + 0i) * (1 + 0i) has a NaN.
// CHECK-LABEL: @complex_stays
// CHECK: weft.mul %arg0
func.func @complex_stays(%x: tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>> {
  %0 = weft.constant dense<1.0> : tensor<f32>
  %1 = weft.mul %x, %0 : (tensor<3xcomplex<f32>>, tensor<f32>) -> tensor<3xcomplex<f32>>
  return %1 : tensor<3xcomplex<f32>>
}

// -0.0 times a negative alpha is 0.0, which changes an x of -0.0.
// CHECK-LABEL: @alpha_is_not_neutral
// CHECK: weft.add
func.func @alpha_is_not_neutral(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = weft.constant dense<-0.0> : tensor<f32>
  %y = weft.add %x, %zero alpha = -1 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
