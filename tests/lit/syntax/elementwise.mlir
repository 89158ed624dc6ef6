// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @unary
func.func @unary(%x: tensor<3xi8>, %z: tensor<3xcomplex<f64>>) {
  // CHECK-NEXT: weft.neg %arg0 :
  %0 = weft.neg %x : (tensor<3xi8>) -> tensor<3xi8>
  // CHECK-NEXT: weft.abs %arg1 :
  %1 = weft.abs %z : (tensor<3xcomplex<f64>>) -> tensor<3xf64>
  return
}

// CHECK-LABEL: @arithmetic
func.func @arithmetic(%x: tensor<4x1xf16>, %y: tensor<3xi64>) {
  // CHECK-NEXT: weft.add %arg0, %arg1 :
  %0 = weft.add %x, %y : (tensor<4x1xf16>, tensor<3xi64>) -> tensor<4x3xf16>
  // CHECK-NEXT: weft.sub %arg0, %arg1 :
  %1 = weft.sub %x, %y : (tensor<4x1xf16>, tensor<3xi64>) -> tensor<4x3xf16>
  // CHECK-NEXT: weft.mul %arg0, %arg1 :
  %2 = weft.mul %x, %y : (tensor<4x1xf16>, tensor<3xi64>) -> tensor<4x3xf16>
  // CHECK-NEXT: weft.div %arg0, %arg1 :
  %3 = weft.div %x, %y : (tensor<4x1xf16>, tensor<3xi64>) -> tensor<4x3xf16>
  // CHECK-NEXT: weft.maximum %arg0, %arg1 :
  %4 = weft.maximum %x, %y : (tensor<4x1xf16>, tensor<3xi64>) -> tensor<4x3xf16>
  // CHECK-NEXT: weft.minimum %arg0, %arg1 :
  %5 = weft.minimum %x, %y : (tensor<4x1xf16>, tensor<3xi64>) -> tensor<4x3xf16>
  return
}

// CHECK-LABEL: @comparisons
func.func @comparisons(%x: tensor<3xf32>, %y: tensor<f64>) {
  // CHECK-NEXT: weft.eq %arg0, %arg1 :
  %0 = weft.eq %x, %y : (tensor<3xf32>, tensor<f64>) -> tensor<3xi1>
  // CHECK-NEXT: weft.ne %arg0, %arg1 :
  %1 = weft.ne %x, %y : (tensor<3xf32>, tensor<f64>) -> tensor<3xi1>
  // CHECK-NEXT: weft.lt %arg0, %arg1 :
  %2 = weft.lt %x, %y : (tensor<3xf32>, tensor<f64>) -> tensor<3xi1>
  // CHECK-NEXT: weft.le %arg0, %arg1 :
  %3 = weft.le %x, %y : (tensor<3xf32>, tensor<f64>) -> tensor<3xi1>
  // CHECK-NEXT: weft.gt %arg0, %arg1 :
  %4 = weft.gt %x, %y : (tensor<3xf32>, tensor<f64>) -> tensor<3xi1>
  // CHECK-NEXT: weft.ge %arg0, %arg1 :
  %5 = weft.ge %x, %y : (tensor<3xf32>, tensor<f64>) -> tensor<3xi1>
  return
}

// CHECK-LABEL: @ternary
func.func @ternary(%c: tensor<?xi1>, %x: tensor<3xui8>, %y: tensor<f32>) {
  // CHECK-NEXT: weft.clamp %arg1, %arg2, %arg2 :
  %0 = weft.clamp %x, %y, %y : (tensor<3xui8>, tensor<f32>, tensor<f32>) -> tensor<3xf32>
  // CHECK-NEXT: weft.where %arg0, %arg1, %arg2 :
  %1 = weft.where %c, %x, %y : (tensor<?xi1>, tensor<3xui8>, tensor<f32>) -> tensor<3xf32>
  return
}

// CHECK-LABEL: @dtypes
func.func @dtypes(%x: tensor<3xi1>, %y: tensor<3xi8>) {
  // CHECK-NEXT: weft.exp %arg1 :
  %0 = weft.exp %y : (tensor<3xi8>) -> tensor<3xf32>
  // CHECK-NEXT: weft.angle %arg1 :
  %1 = weft.angle %y : (tensor<3xi8>) -> tensor<3xf32>
  // CHECK-NEXT: weft.floor %arg1 :
  %2 = weft.floor %y : (tensor<3xi8>) -> tensor<3xi8>
  // CHECK-NEXT: weft.signbit %arg1 :
  %3 = weft.signbit %y : (tensor<3xi8>) -> tensor<3xi1>
  // CHECK-NEXT: weft.square %arg0 :
  %4 = weft.square %x : (tensor<3xi1>) -> tensor<3xi64>
  // CHECK-NEXT: weft.pow %arg0, %arg1 :
  %5 = weft.pow %x, %y : (tensor<3xi1>, tensor<3xi8>) -> tensor<3xi8>
  // CHECK-NEXT: weft.bitwise_xor %arg0, %arg1 :
  %6 = weft.bitwise_xor %x, %y : (tensor<3xi1>, tensor<3xi8>) -> tensor<3xi8>
  // CHECK-NEXT: weft.atan2 %arg0, %arg1 :
  %7 = weft.atan2 %x, %y : (tensor<3xi1>, tensor<3xi8>) -> tensor<3xf32>
  return
}

// CHECK-LABEL: @options
func.func @options(%x: tensor<3xf32>, %y: !weft.masked<3xf32>) {
  // CHECK-NEXT: weft.add %arg0, %arg0 alpha = 2.5 :
  %0 = weft.add %x, %x alpha = 2.5 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  // CHECK-NEXT: weft.round %arg0 decimals = -2.0 :
  %1 = weft.round %x decimals = -2 : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK-NEXT: weft.logit %arg0 eps = 0.125 :
  %2 = weft.logit %x eps = 0.125 : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK-NEXT: weft.nan_to_num %arg0 nan = 1.0 posinf = 2.0 neginf = -inf :
  %3 = weft.nan_to_num %x nan = 1 posinf = 2 neginf = -inf : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK-NEXT: weft.sub %arg1, %arg1 alpha = 3.0 masks = union :
  %4 = weft.sub %y, %y alpha = 3 masks = union
      : (!weft.masked<3xf32>, !weft.masked<3xf32>) -> !weft.masked<3xf32>
  // CHECK-NEXT: weft.fmod %arg1, %arg1 masks = intersection :
  %5 = weft.fmod %y, %y masks = intersection
      : (!weft.masked<3xf32>, !weft.masked<3xf32>) -> !weft.masked<3xf32>
  return
}
