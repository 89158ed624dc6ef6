// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @public
func.func @public(%x: !weft.masked<4x?xf32>, %i: tensor<3x2xui8>, %v: tensor<3x2xf32>, %n: index) {
  // CHECK-NEXT: weft.gather %arg0, %arg1 axis = -1 :
  %0 = weft.gather %x, %i axis = -1 : (!weft.masked<4x?xf32>, tensor<3x2xui8>) -> !weft.masked<3x2xf32>
  // CHECK-NEXT: weft.scatter %arg0, %arg1, %arg2 axis = 0 :
  %1 = weft.scatter %x, %i, %v axis = 0 reduce = none
      : (!weft.masked<4x?xf32>, tensor<3x2xui8>, tensor<3x2xf32>) -> !weft.masked<4x?xf32>
  // CHECK-NEXT: weft.scatter %arg2, %arg1, %0 axis = 1 reduce = amax :
  %2 = weft.scatter %v, %i, %0 axis = 1 reduce = amax
      : (tensor<3x2xf32>, tensor<3x2xui8>, !weft.masked<3x2xf32>) -> !weft.masked<3x2xf32>
  // CHECK-NEXT: weft.topk_indices %arg0 axis = 0 k = [2] :
  %3 = weft.topk_indices %x axis = 0 k = [2] : (!weft.masked<4x?xf32>) -> tensor<2x?xi64>
  // CHECK-NEXT: weft.topk_indices %arg2 axis = -1 k = [%arg3] smallest :
  %4 = weft.topk_indices %v axis = -1 k = [%n] smallest : (tensor<3x2xf32>, index) -> tensor<3x?xi64>
  // CHECK-NEXT: weft.from_size %arg3 :
  %5 = weft.from_size %n : (index) -> tensor<i64>
  return
}

// CHECK-LABEL: @internal
func.func @internal(%x: tensor<4xf32>, %i: tensor<2xi64>, %valid: tensor<4xi1>, %n: index) {
  // CHECK-NEXT: weft.take %arg0 at %arg1 axis = 0 :
  %0 = weft.take %x at %i axis = 0 : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  // CHECK-NEXT: weft.put %0 into %arg0 at %arg1 axis = 0 by mul :
  %1 = weft.put %0 into %x at %i axis = 0 by mul
      : (tensor<4xf32>, tensor<2xi64>, tensor<2xf32>) -> tensor<4xf32>
  // CHECK-NEXT: weft.argsort %arg0 valid %arg2 first %arg3 axis = 0 descending :
  %2 = weft.argsort %x valid %valid first %n axis = 0 descending
      : (tensor<4xf32>, tensor<4xi1>, index) -> tensor<?xi64>
  return
}
