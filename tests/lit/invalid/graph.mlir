// What a whole graph must be. weft-opt takes any module, so most of these go through the compiler.
// RUN: split-file %s %t

// RUN: not weft explain %t/loose_op.mlir 2>&1 | FileCheck %s --check-prefix=LOOSE
// LOOSE: loose_op.mlir:1:6: {{.*}}'weft.constant' op must be inside a func.func

// RUN: not weft explain %t/no_function.mlir 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: no_function.mlir:1:1: {{.*}}expected one func.func, got 0

// RUN: not weft explain %t/two_functions.mlir 2>&1 | FileCheck %s --check-prefix=TWO
// TWO: two_functions.mlir:2:1: {{.*}}expected one func.func, got 2

// RUN: not weft explain %t/no_body.mlir 2>&1 | FileCheck %s --check-prefix=BODY
// BODY: no_body.mlir:1:1: {{.*}}a graph must have a body of one block, got 0

// RUN: not weft explain %t/no_result.mlir 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT: no_result.mlir:1:1: {{.*}}a graph must have at least one result

// RUN: not weft explain %t/scalar_input.mlir 2>&1 | FileCheck %s --check-prefix=SCALAR
// SCALAR: scalar_input.mlir:1:1: {{.*}}input 'input0' must be a ranked tensor {{.*}}, got 'f32'

// RUN: not weft explain %t/same_name.mlir 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: same_name.mlir:1:1: {{.*}}two inputs are named 'input1'

// RUN: not weft explain %t/foreign_op.mlir 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: foreign_op.mlir:2:8: {{.*}}'arith.addf' op cannot be part of a graph

// RUN: not weft-opt --weft-resolve-sizes %t/foreign_op.mlir 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: foreign_op.mlir:2:8: {{.*}}'arith.addf' op is not part of the weft dialect

// RUN: not weft explain %t/internal_op.mlir 2>&1 | FileCheck %s --check-prefix=INTERNAL
// INTERNAL: internal_op.mlir:2:8: {{.*}}'weft.pack_filter' op cannot be part of a graph

// RUN: not weft explain %t/misspelt.mlir 2>&1 | FileCheck %s --check-prefix=MISSPELT
// MISSPELT: misspelt.mlir:2:8: {{.*}}'weft.to' op has no attribute 'cpy'

// RUN: not weft explain %t/named_size.mlir 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: named_size.mlir:1:1: {{.*}}size 'N' is 2 in input 'input0', but 3 at axis 1 of input 'input0'

// RUN: not weft explain %t/divisor.mlir 2>&1 | FileCheck %s --check-prefix=DIVISOR
// DIVISOR: divisor.mlir:4:8: {{.*}}divisor must be positive, got 0

// RUN: not weft explain %t/name_of_a_mask.mlir 2>&1 | FileCheck %s --check-prefix=MASK
// MASK: name_of_a_mask.mlir:1:1: {{.*}}two inputs are named 'input1.mask'

// RUN: not weft explain %t/internal_attribute.mlir 2>&1 | FileCheck %s --check-prefix=PASSES
// PASSES: internal_attribute.mlir:1:1: {{.*}}'weft.mask' is for passes alone

// RUN: not weft explain %t/within.mlir 2>&1 | FileCheck %s --check-prefix=WITHIN
// WITHIN: within.mlir:5:8: {{.*}}the {stop} must be from 0 to 3, got 4

//--- loose_op.mlir
%c = weft.constant dense<1.0> : tensor<f32>

//--- no_function.mlir
module {}

//--- two_functions.mlir
func.func private @first()
func.func private @second()

//--- no_body.mlir
func.func private @main() -> tensor<f32>

//--- no_result.mlir
func.func @main() { return }

//--- scalar_input.mlir
func.func @main(%x: f32) -> f32 { return %x : f32 }

//--- same_name.mlir
func.func @main(%x: tensor<f32> {weft.name = "input1"}, %y: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}

//--- foreign_op.mlir
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = arith.addf %x, %x : tensor<3xf32>
  %z = weft.neg %y : (tensor<3xf32>) -> tensor<3xf32>
  return %z : tensor<3xf32>
}

//--- internal_op.mlir
func.func @main(%w: tensor<1x1x1xf32>) -> tensor<1x1x1x1x8xf32> {
  %y = weft.pack_filter %w groups = 1 block = 8 : (tensor<1x1x1xf32>) -> tensor<1x1x1x1x8xf32>
  return %y : tensor<1x1x1x1x8xf32>
}

//--- misspelt.mlir
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = weft.to %x {cpy} : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

//--- named_size.mlir
func.func @main(%x: tensor<2x3xf32> {weft.sizes = ["N", "N"]}) -> tensor<2x3xf32> {
  return %x : tensor<2x3xf32>
}

//--- divisor.mlir
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %n = weft.size %x, 0 : tensor<?xf32>
  %zero = arith.constant 0 : index
  %m = arith.floordivsi %n, %zero : index
  %y = weft.slice %x axes = [0] starts = [0] stops = [%m] : (tensor<?xf32>, index) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

//--- name_of_a_mask.mlir
func.func @main(%x: tensor<i1> {weft.name = "input1.mask"}, %y: !weft.masked<f32>) -> tensor<i1> {
  return %x : tensor<i1>
}

//--- internal_attribute.mlir
func.func @main(%x: tensor<f32>, %m: tensor<i1> {weft.mask}) -> tensor<f32> {
  return %x : tensor<f32>
}

//--- within.mlir
func.func @main(%x: tensor<3xf32>, %y: tensor<4xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %n = weft.size %x, 0 : tensor<3xf32>
  %m = weft.size %y, 0 : tensor<4xf32>
  %k = weft.within %m, %zero, %n "the {stop}" : (index, index, index) -> index
  %z = weft.slice %x axes = [0] starts = [0] stops = [%k] : (tensor<3xf32>, index) -> tensor<?xf32>
  return %z : tensor<?xf32>
}
