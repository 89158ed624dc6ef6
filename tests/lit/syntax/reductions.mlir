// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @axes
func.func @axes(%m: !weft.masked<2x3xf32>, %i: tensor<2x?xui8>) {
  // CHECK-NEXT: weft.sum %arg0 :
  %0 = weft.sum %m : (!weft.masked<2x3xf32>) -> !weft.masked<f32>
  // CHECK-NEXT: weft.sum %arg1 axes = [] :
  %1 = weft.sum %i axes = [] : (tensor<2x?xui8>) -> tensor<2x?xi64>
  // CHECK-NEXT: weft.prod %arg1 axes = [0] :
  %2 = weft.prod %i axes = [0] : (tensor<2x?xui8>) -> tensor<?xi64>
  // CHECK-NEXT: weft.mean %arg1 axes = [-1] keepdim :
  %3 = weft.mean %i axes = [-1] keepdim : (tensor<2x?xui8>) -> tensor<2x1xf32>
  // CHECK-NEXT: weft.amin %arg0 keepdim :
  %4 = weft.amin %m keepdim : (!weft.masked<2x3xf32>) -> !weft.masked<1x1xf32>
  // CHECK-NEXT: weft.amax %arg0 axes = [1, 0] keepdim :
  %5 = weft.amax %m keepdim axes = [1, 0] : (!weft.masked<2x3xf32>) -> !weft.masked<1x1xf32>
  // CHECK-NEXT: weft.argmin %arg0 :
  %6 = weft.argmin %m : (!weft.masked<2x3xf32>) -> !weft.masked<i64>
  // CHECK-NEXT: weft.argmax %arg1 axes = [1] :
  %7 = weft.argmax %i axes = [1] : (tensor<2x?xui8>) -> tensor<2xi64>
  // CHECK-NEXT: weft.median %arg1 :
  %8 = weft.median %i : (tensor<2x?xui8>) -> tensor<ui8>
  // CHECK-NEXT: weft.all %arg0 :
  %9 = weft.all %m : (!weft.masked<2x3xf32>) -> !weft.masked<i1>
  // CHECK-NEXT: weft.any %arg1 :
  %10 = weft.any %i : (tensor<2x?xui8>) -> tensor<i1>
  // CHECK-NEXT: weft.logsumexp %arg1 :
  %11 = weft.logsumexp %i : (tensor<2x?xui8>) -> tensor<f32>
  // CHECK-NEXT: weft.cumsum %arg1 axis = -1 :
  %12 = weft.cumsum %i axis = -1 : (tensor<2x?xui8>) -> tensor<2x?xi64>
  // CHECK-NEXT: weft.equal %arg0, %arg1 :
  %13 = weft.equal %m, %i : (!weft.masked<2x3xf32>, tensor<2x?xui8>) -> tensor<i1>
  return
}

// CHECK-LABEL: @numbers
func.func @numbers(%x: tensor<2x3xf32>, %z: !weft.masked<2x3xcomplex<f32>>) {
  // CHECK-NEXT: weft.var %arg1 :
  %0 = weft.var %z : (!weft.masked<2x3xcomplex<f32>>) -> !weft.masked<f32>
  // CHECK-NEXT: weft.var %arg0 correction = 0.0 :
  %1 = weft.var %x correction = 0 : (tensor<2x3xf32>) -> tensor<f32>
  // CHECK-NEXT: weft.std %arg0 axes = [1] correction = 1.5 :
  %2 = weft.std %x axes = [1] correction = 1.5 : (tensor<2x3xf32>) -> tensor<2xf32>
  // CHECK-NEXT: weft.norm %arg1 ord = inf :
  %3 = weft.norm %z ord = inf : (!weft.masked<2x3xcomplex<f32>>) -> !weft.masked<f32>
  // CHECK-NEXT: weft.norm %arg0 ord = -2.0 :
  %4 = weft.norm %x ord = -2 : (tensor<2x3xf32>) -> tensor<f32>
  // CHECK-NEXT: weft.norm %arg0 ord = 0.1234567890123 :
  %5 = weft.norm %x ord = 0.1234567890123 : (tensor<2x3xf32>) -> tensor<f32>
  // CHECK-NEXT: weft.matrix_norm %arg0 :
  %6 = weft.matrix_norm %x : (tensor<2x3xf32>) -> tensor<f32>
  // CHECK-NEXT: weft.matrix_norm %arg1 axes = [1, 0] keepdim ord = -inf :
  %7 = weft.matrix_norm %z axes = [1, 0] keepdim ord = -inf
      : (!weft.masked<2x3xcomplex<f32>>) -> !weft.masked<1x1xf32>
  return
}

// CHECK-LABEL: @norms
func.func @norms(%x: !weft.masked<2x3x4xf16>, %row: tensor<4xf32>, %channels: tensor<3xf16>) {
  // CHECK-NEXT: weft.softmax %arg0 axis = -1 :
  %0 = weft.softmax %x axis = -1 : (!weft.masked<2x3x4xf16>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.log_softmax %arg0 axis = 0 :
  %1 = weft.log_softmax %x axis = 0 : (!weft.masked<2x3x4xf16>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.layer_norm %arg0 :
  %2 = weft.layer_norm %x axis = -1 : (!weft.masked<2x3x4xf16>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.layer_norm %arg0 weight = %arg1 bias = %arg1 axis = 2 eps = 1.0e-06 :
  %3 = weft.layer_norm %x weight = %row bias = %row axis = 2 eps = 1.0e-06
      : (!weft.masked<2x3x4xf16>, tensor<4xf32>, tensor<4xf32>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.instance_norm %arg0 bias = %arg2 eps = 0.5 :
  %4 = weft.instance_norm %x bias = %channels eps = 0.5
      : (!weft.masked<2x3x4xf16>, tensor<3xf16>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.group_norm %arg0 groups = 3 weight = %arg2 eps = 0.5 :
  %5 = weft.group_norm %x groups = 3 weight = %channels eps = 0.5
      : (!weft.masked<2x3x4xf16>, tensor<3xf16>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.rms_norm %arg0 axis = 1 :
  %6 = weft.rms_norm %x axis = 1 : (!weft.masked<2x3x4xf16>) -> !weft.masked<2x3x4xf16>
  // CHECK-NEXT: weft.batch_norm %arg0 mean = %arg2 variance = %arg2 bias = %arg2 eps = 0.5 :
  %7 = weft.batch_norm %x mean = %channels variance = %channels bias = %channels eps = 0.5
      : (!weft.masked<2x3x4xf16>, tensor<3xf16>, tensor<3xf16>, tensor<3xf16>) -> !weft.masked<2x3x4xf16>
  return
}

// CHECK-LABEL: @matmul
func.func @matmul(%x: !weft.masked<5x2x3xi32>, %y: tensor<3x?xi32>, %v: tensor<3xi32>) {
  // CHECK-NEXT: weft.matmul %arg0, %arg1 :
  %0 = weft.matmul %x, %y : (!weft.masked<5x2x3xi32>, tensor<3x?xi32>) -> !weft.masked<5x2x?xi32>
  // CHECK-NEXT: weft.matmul %arg0, %arg2 :
  %1 = weft.matmul %x, %v : (!weft.masked<5x2x3xi32>, tensor<3xi32>) -> !weft.masked<5x2xi32>
  // CHECK-NEXT: weft.matmul %arg2, %arg2 :
  %2 = weft.matmul %v, %v : (tensor<3xi32>, tensor<3xi32>) -> tensor<i32>
  // CHECK-NEXT: weft.einsum "...i, ij" %arg0, %arg1 :
  %3 = weft.einsum "...i, ij" %x, %y
      : (!weft.masked<5x2x3xi32>, tensor<3x?xi32>) -> !weft.masked<5x2x?xi32>
  return
}

// CHECK-LABEL: @attention
func.func @attention(%x: tensor<?x4xf32>, %m: tensor<?xi1>) {
  // CHECK-NEXT: weft.attention %arg0, %arg0, %arg0 mask = %arg1 causal scale = 0.5 :
  %0 = weft.attention %x, %x, %x mask = %m scale = 0.5 causal
      : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?xi1>) -> tensor<?x4xf32>
  return
}
