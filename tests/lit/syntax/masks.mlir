// RUN: weft-opt %s | weft-opt | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s

// CHECK-LABEL: @types
func.func @types(%a: !weft.masked<f32>, %b: !weft.masked<0x?x3xui8>,
                 %c: !weft.masked<?xcomplex<f32>>) {
  // CHECK-NEXT: weft.get_data %arg0 : (!weft.masked<f32>) -> tensor<f32>
  %0 = weft.get_data %a : (!weft.masked<f32>) -> tensor<f32>
  // CHECK-NEXT: weft.get_mask %arg1 : (!weft.masked<0x?x3xui8>) -> tensor<0x?x3xi1>
  %1 = weft.get_mask %b : (!weft.masked<0x?x3xui8>) -> tensor<0x?x3xi1>
  // CHECK-NEXT: weft.from_nans %arg2 : (!weft.masked<?xcomplex<f32>>) -> !weft.masked<?xcomplex<f32>>
  %2 = weft.from_nans %c : (!weft.masked<?xcomplex<f32>>) -> !weft.masked<?xcomplex<f32>>
  return
}

// CHECK-LABEL: @in_and_out
func.func @in_and_out(%x: tensor<2x3xf32>, %m: !weft.masked<2x3xf32>, %valid: tensor<3xi1>,
                      %lengths: tensor<2xui8>) {
  // CHECK-NEXT: weft.masked_tensor %arg0, %arg2 :
  %0 = weft.masked_tensor %x, %valid : (tensor<2x3xf32>, tensor<3xi1>) -> !weft.masked<2x3xf32>
  // CHECK-NEXT: weft.from_lengths %arg1, %arg3 axis = -1 :
  %1 = weft.from_lengths %m, %lengths axis = -1
      : (!weft.masked<2x3xf32>, tensor<2xui8>) -> !weft.masked<2x3xf32>
  // CHECK-NEXT: weft.to_tensor %arg1, %arg0 :
  %2 = weft.to_tensor %m, %x : (!weft.masked<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// CHECK-LABEL: @sparse
func.func @sparse(%indices: tensor<2x?xi32>, %starts: tensor<4xi64>, %columns: tensor<?xi64>,
                  %values: tensor<?xf32>, %n: index) {
  // CHECK-NEXT: weft.from_coo %arg0, %arg3 sizes = [%arg4, 4] :
  %0 = weft.from_coo %indices, %values sizes = [%n, 4]
      : (tensor<2x?xi32>, tensor<?xf32>, index) -> !weft.masked<?x4xf32>
  // CHECK-NEXT: weft.from_csr %arg1, %arg2, %arg3 sizes = [3, %arg4] :
  %1 = weft.from_csr %starts, %columns, %values sizes = [3, %n]
      : (tensor<4xi64>, tensor<?xi64>, tensor<?xf32>, index) -> !weft.masked<3x?xf32>
  return
}

// CHECK-LABEL: @options
func.func @options(%x: !weft.masked<3xf32>, %y: !weft.masked<3xf32>) {
  // CHECK-NEXT: weft.add %arg0, %arg1 :
  %0 = weft.add %x, %y masks = same
      : (!weft.masked<3xf32>, !weft.masked<3xf32>) -> !weft.masked<3xf32>
  // CHECK-NEXT: weft.add %arg0, %arg1 masks = union :
  %1 = weft.add %x, %y masks = union
      : (!weft.masked<3xf32>, !weft.masked<3xf32>) -> !weft.masked<3xf32>
  // CHECK-NEXT: weft.lt %arg0, %arg1 masks = intersection :
  %2 = weft.lt %x, %y masks = intersection
      : (!weft.masked<3xf32>, !weft.masked<3xf32>) -> !weft.masked<3xi1>
  return
}

// CHECK-LABEL: @indices
func.func @indices(%x: !weft.masked<3x1xf32>, %n: index) {
  // CHECK-NEXT: weft.broadcast_to %arg0 sizes = [%arg1, -1, 4] :
  %0 = weft.broadcast_to %x sizes = [%n, -1, 4]
      : (!weft.masked<3x1xf32>, index) -> !weft.masked<?x3x4xf32>
  // CHECK-NEXT: weft.iota sizes = [1, %arg1] axis = -1 :
  %1 = weft.iota sizes = [1, %n] axis = -1 : (index) -> tensor<1x?xf16>
  // CHECK-NEXT: weft.iota sizes = [3] axis = 0 :
  %2 = weft.iota sizes = [3] axis = 0 : () -> tensor<3xi64>
  return
}

// CHECK-LABEL: @within
func.func @within(%n: index, %low: index, %high: index) {
  // CHECK-NEXT: weft.within %arg0, %arg1, %arg2 "the index" :
  %0 = weft.within %n, %low, %high "the index" : (index, index, index) -> index
  return
}

// CHECK-LABEL: @images
func.func @images(%x: tensor<1x1x2x2xf32>, %m: !weft.masked<1x1x2x2xf32>,
                  %grid: tensor<1x1x1x2xf32>) {
  // CHECK-NEXT: weft.pad %arg0 low = [0, 0, 0, 1] high = [0, 0, 0, 0] mode = masked :
  %0 = weft.pad %x low = [0, 0, 0, 1] high = [0, 0, 0, 0] mode = masked
      : (tensor<1x1x2x2xf32>) -> !weft.masked<1x1x2x3xf32>
  // CHECK-NEXT: weft.grid_sample %arg0, %arg2 padding = masked :
  %1 = weft.grid_sample %x, %grid padding = masked
      : (tensor<1x1x2x2xf32>, tensor<1x1x1x2xf32>) -> !weft.masked<1x1x1x1xf32>
  // CHECK-NEXT: weft.conv %arg1, %arg0 padding = same rescale :
  %2 = weft.conv %m, %x padding = same rescale
      : (!weft.masked<1x1x2x2xf32>, tensor<1x1x2x2xf32>) -> !weft.masked<1x1x2x2xf32>
  return
}
