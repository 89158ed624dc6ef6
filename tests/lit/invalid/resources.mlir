// weft-opt takes a resource with no blob, so these go through the compiler.
// RUN: split-file %s %t

// RUN: not weft explain %t/missing.mlir 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: missing.mlir:2:8: 'weft.constant' op resource 'w' has no blob

// RUN: not weft explain %t/short.mlir 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: short.mlir:2:8: 'weft.constant' op resource 'w' must have 8 bytes, got 4

//--- missing.mlir
func.func @constant_c2_missing() -> tensor<2xf32> {
  %r = weft.constant dense_resource<w> : tensor<2xf32>
  return %r : tensor<2xf32>
}

//--- short.mlir
func.func @constant_c2_short() -> tensor<2xf32> {
  %r = weft.constant dense_resource<w> : tensor<2xf32>
  return %r : tensor<2xf32>
}
{-# dialect_resources: { builtin: { w: "0x040000000000803F" } } #-}
