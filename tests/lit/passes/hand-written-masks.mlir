// RUN: weft-opt %s --weft-decompose | FileCheck %s

// The choice moves next to the sum, and takes the form that the vectoriser skips.
// CHECK-LABEL: @masked_fill
// CHECK-DAG: %[[ZERO:.*]] = weft.constant dense<0.0{{.*}}> : tensor<f32>
// CHECK-DAG: %[[WIDE:.*]] = weft.to %arg0
// CHECK: %[[TERMS:.*]] = weft.where %arg1, %[[WIDE]], %[[ZERO]]
// CHECK: weft.reduce add %[[TERMS]] axes
func.func @masked_fill(%x: tensor<4x99xf16>, %m: tensor<4x99xi1>) -> tensor<4xf16> {
  %zero = weft.constant dense<0> : tensor<i32>
  %not = weft.bitwise_not %m : (tensor<4x99xi1>) -> tensor<4x99xi1>
  %w = weft.where %not, %zero, %x : (tensor<4x99xi1>, tensor<i32>, tensor<4x99xf16>) -> tensor<4x99xf16>
  %y = weft.sum %w axes = [1] : (tensor<4x99xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// CHECK-LABEL: @whole_rows
// CHECK: %[[LARGEST:.*]] = weft.reduce max %{{.*}} needed %arg1
// CHECK: weft.where %arg1, %[[LARGEST]]
func.func @whole_rows(%x: tensor<4x99xf32>, %m: tensor<4x1xi1>) -> tensor<4xf32> {
  %low = weft.constant dense<0xFF800000> : tensor<f32>
  %w = weft.where %m, %x, %low : (tensor<4x1xi1>, tensor<4x99xf32>, tensor<f32>) -> tensor<4x99xf32>
  %y = weft.amax %w axes = [1] : (tensor<4x99xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @softmax
// CHECK: %[[SHIFTED:.*]] = weft.sub %arg0,
// CHECK: %[[POWERS:.*]] = weft.exp %[[SHIFTED]]
// CHECK: %[[TERMS:.*]] = weft.where %arg1, %[[POWERS]]
// CHECK: weft.reduce add %[[TERMS]]
func.func @softmax(%x: tensor<4x99xf32>, %m: tensor<4x99xi1>) -> tensor<4x99xf32> {
  %low = weft.constant dense<0xFF800000> : tensor<f32>
  %w = weft.where %m, %x, %low : (tensor<4x99xi1>, tensor<4x99xf32>, tensor<f32>) -> tensor<4x99xf32>
  %y = weft.softmax %w axis = 1 : (tensor<4x99xf32>) -> tensor<4x99xf32>
  return %y : tensor<4x99xf32>
}

// A row of finite fills has a softmax of its own.
// CHECK-LABEL: @no_identity
// CHECK: weft.where
// CHECK-NOT: weft.where
// CHECK-NOT: needed
func.func @no_identity(%x: tensor<4x99xf32>, %m: tensor<4x1xi1>) -> tensor<4x99xf32> {
  %low = weft.constant dense<-1.0e30> : tensor<f32>
  %w = weft.where %m, %x, %low : (tensor<4x1xi1>, tensor<4x99xf32>, tensor<f32>) -> tensor<4x99xf32>
  %y = weft.softmax %w axis = 1 : (tensor<4x99xf32>) -> tensor<4x99xf32>
  return %y : tensor<4x99xf32>
}
