// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @reshape
func.func @reshape(%x: tensor<?x3x4xf32>, %y: tensor<1xf32>, %n: index) {
  // CHECK-NEXT: weft.reshape %arg0 to [%arg2, -1] :
  %0 = weft.reshape %x to [%n, -1] : (tensor<?x3x4xf32>, index) -> tensor<?x?xf32>
  // CHECK-NEXT: weft.reshape %arg1 to [] :
  %1 = weft.reshape %y to [] : (tensor<1xf32>) -> tensor<f32>
  return
}

// CHECK-LABEL: @transpose
func.func @transpose(%x: tensor<2x3x4xf32>) {
  // CHECK-NEXT: weft.transpose %arg0 [-1, 0, 1] :
  %0 = weft.transpose %x [-1, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  return
}

// CHECK-LABEL: @slice
func.func @slice(%x: tensor<4x9xf32>, %n: index) {
  // CHECK-NEXT: weft.slice %arg0 axes = [1] starts = [1] stops = [-1] :
  %0 = weft.slice %x axes = [1] starts = [1] stops = [-1] : (tensor<4x9xf32>) -> tensor<4x7xf32>
  // CHECK-NEXT: weft.slice %arg0 axes = [0, -1] starts = [%arg1, 8] stops = [4, 0] steps = [1, -3] :
  %1 = weft.slice %x axes = [0, -1] starts = [%n, 8] stops = [4, 0] steps = [1, -3]
      : (tensor<4x9xf32>, index) -> tensor<?x3xf32>
  return
}

// CHECK-LABEL: @concat
func.func @concat(%x: tensor<4x4xf32>, %y: tensor<4x1xf32>) {
  // CHECK-NEXT: weft.concat %arg0, %arg1, %arg0 axis = -1 :
  %0 = weft.concat %x, %y, %x axis = -1
      : (tensor<4x4xf32>, tensor<4x1xf32>, tensor<4x4xf32>) -> tensor<4x9xf32>
  return
}

// CHECK-LABEL: @pad
func.func @pad(%x: tensor<3xf32>, %v: tensor<i32>, %n: index) {
  // CHECK-NEXT: weft.pad %arg0, %arg1 low = [1] high = [-2] :
  %0 = weft.pad %x, %v low = [1] high = [-2] : (tensor<3xf32>, tensor<i32>) -> tensor<2xf32>
  // CHECK-NEXT: weft.pad %arg0 low = [%arg2] high = [%arg2] :
  %1 = weft.pad %x low = [%n] high = [%n] mode = constant
      : (tensor<3xf32>, index, index) -> tensor<?xf32>
  // CHECK-NEXT: weft.pad %arg0 low = [4] high = [1] mode = reflect :
  %2 = weft.pad %x low = [4] high = [1] mode = reflect : (tensor<3xf32>) -> tensor<8xf32>
  // CHECK-NEXT: weft.pad %arg0 low = [4] high = [1] mode = symmetric :
  %3 = weft.pad %x low = [4] high = [1] mode = symmetric : (tensor<3xf32>) -> tensor<8xf32>
  // CHECK-NEXT: weft.pad %arg0 low = [4] high = [1] mode = replicate :
  %4 = weft.pad %x low = [4] high = [1] mode = replicate : (tensor<3xf32>) -> tensor<8xf32>
  // CHECK-NEXT: weft.pad %arg0 low = [4] high = [1] mode = wrap :
  %5 = weft.pad %x low = [4] high = [1] mode = wrap : (tensor<3xf32>) -> tensor<8xf32>
  return
}
