// RUN: weft-opt %s --weft-expand-for-target=target=x86-64-v3 | FileCheck %s --check-prefix=AVX2
// RUN: weft-opt %s --weft-expand-for-target=target=x86-64 | FileCheck %s --check-prefix=BASE \
// RUN:   --implicit-check-not=math.floor --implicit-check-not=math.fma \
// RUN:   --implicit-check-not=arith.extf --implicit-check-not=arith.truncf --implicit-check-not=nest.

// AVX2-LABEL: @arithmetic
// AVX2-NEXT: arith.extf
// AVX2-NEXT: math.floor
// AVX2-NEXT: math.fma
// AVX2-NEXT: arith.truncf
// BASE-LABEL: @arithmetic
// BASE: math.copysign
// BASE: arith.mulf
func.func @arithmetic(%half: vector<4xf16>) -> vector<4xf16> {
  %x = arith.extf %half : vector<4xf16> to vector<4xf32>
  %f = math.floor %x : vector<4xf32>
  %y = math.fma %x, %f, %x : vector<4xf32>
  %z = arith.truncf %y : vector<4xf32> to vector<4xf16>
  return %z : vector<4xf16>
}

// BASE-LABEL: @scalar_access
// BASE: arith.minsi
// BASE: arith.maxsi
// BASE: llvm.load {{.*}} {alignment = 1 : i64}
// BASE: llvm.store {{.*}} {alignment = 1 : i64}
func.func @scalar_access(%memory: !llvm.ptr, %i: index, %n: index) {
  %j = nest.fold clamp %i, %n
  %x = nest.load %memory[%j] : f32
  nest.store %x, %memory[%i] : f32
  return
}
