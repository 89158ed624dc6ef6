// RUN: weft-opt %s --weft-fold-batch-norms | FileCheck %s

!image = tensor<1x2x8x8xf32>
!filter = tensor<2x2x1x1xf32>
!vector = tensor<2xf32>

// The constants' values are never read: this one has none.
// CHECK-LABEL: @conv
// CHECK: %[[W:.*]] = weft.constant dense_resource
// CHECK: %[[SCALED:.*]] = weft.mul %[[W]],
// CHECK: %[[Y:.*]] = weft.conv %arg0, %[[SCALED]], %{{.*}} :
// CHECK-NEXT: return %[[Y]]
func.func @conv(%x: !image) -> !image {
  %w = weft.constant dense_resource<__elided__> : !filter
  %v = weft.constant dense<[1.0, 2.0]> : !vector
  %c = weft.conv %x, %w : (!image, !filter) -> !image
  %y = weft.batch_norm %c mean = %v variance = %v : (!image, !vector, !vector) -> !image
  return %y : !image
}

// CHECK-LABEL: @matmul_and_bias
// CHECK: %[[SUMS:.*]] = weft.matmul %arg0,
// CHECK: %[[Y:.*]] = weft.add %[[SUMS]],
// CHECK-NEXT: return %[[Y]]
func.func @matmul_and_bias(%x: tensor<?x3xf32>) -> tensor<?x2xf32> {
  %w = weft.constant dense<0.5> : tensor<3x2xf32>
  %v = weft.constant dense<[1.0, 2.0]> : !vector
  %p = weft.matmul %x, %w : (tensor<?x3xf32>, tensor<3x2xf32>) -> tensor<?x2xf32>
  %s = weft.add %p, %v : (tensor<?x2xf32>, !vector) -> tensor<?x2xf32>
  %y = weft.batch_norm %s mean = %v variance = %v : (tensor<?x2xf32>, !vector, !vector) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// A second reader, an argument as the filter or the mean, no eps, and another channel axis.
// CHECK-LABEL: @kept
// CHECK-COUNT-5: weft.batch_norm
func.func @kept(%x: !image, %given: !filter, %mean: !vector)
    -> (!image, !image, !image, !image, !image, tensor<1x2x8x2xf32>) {
  %w = weft.constant dense<0.5> : !filter
  %v = weft.constant dense<[1.0, 2.0]> : !vector
  %a = weft.conv %x, %w : (!image, !filter) -> !image
  %0 = weft.batch_norm %a mean = %v variance = %v : (!image, !vector, !vector) -> !image
  %b = weft.conv %x, %given : (!image, !filter) -> !image
  %1 = weft.batch_norm %b mean = %v variance = %v : (!image, !vector, !vector) -> !image
  %c = weft.conv %x, %w : (!image, !filter) -> !image
  %2 = weft.batch_norm %c mean = %mean variance = %v : (!image, !vector, !vector) -> !image
  %d = weft.conv %x, %w : (!image, !filter) -> !image
  %3 = weft.batch_norm %d mean = %v variance = %v eps = 0 : (!image, !vector, !vector) -> !image
  %last = weft.constant dense<0.5> : tensor<1x1x8x2xf32>
  %e = weft.conv %x, %last format = nhwc : (!image, tensor<1x1x8x2xf32>) -> tensor<1x2x8x2xf32>
  %4 = weft.batch_norm %e mean = %v variance = %v
      : (tensor<1x2x8x2xf32>, !vector, !vector) -> tensor<1x2x8x2xf32>
  return %a, %0, %1, %2, %3, %4 : !image, !image, !image, !image, !image, tensor<1x2x8x2xf32>
}
