// RUN: not weft-opt %s --weft-fusion-stage 2>&1 | FileCheck %s

// No size fits both the mask and the declared type, though each op alone has one.
// CHECK: error: 'weft.softmax' op shapes [5, ?] and [6, ?] do not broadcast
func.func @sizes_that_contradict(%x: tensor<?x?xf32>, %k: tensor<5x?xi1>) -> tensor<6x?xf32> {
  %a = weft.masked_tensor %x, %k : (tensor<?x?xf32>, tensor<5x?xi1>) -> !weft.masked<?x?xf32>
  %e = weft.exp %a : (!weft.masked<?x?xf32>) -> !weft.masked<6x?xf32>
  %p = weft.softmax %e axis = 0 : (!weft.masked<6x?xf32>) -> !weft.masked<6x?xf32>
  %d = weft.get_data %p : (!weft.masked<6x?xf32>) -> tensor<6x?xf32>
  return %d : tensor<6x?xf32>
}
