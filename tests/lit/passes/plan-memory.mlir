// RUN: weft-opt %s --weft-fuse=enabled=false --weft-plan-memory | FileCheck %s

!t = tensor<64xf32>

// CHECK-LABEL: @a_chain_takes_turns
// CHECK: in arena 0
// CHECK: in arena 1
// CHECK: in arena 0
// CHECK: in arena 1
// CHECK: in output 0
func.func @a_chain_takes_turns(%x: !t) -> !t {
  %a = weft.neg %x : (!t) -> !t
  %b = weft.neg %a : (!t) -> !t
  %c = weft.neg %b : (!t) -> !t
  %d = weft.neg %c : (!t) -> !t
  %e = weft.neg %d : (!t) -> !t
  return %e : !t
}

// CHECK-LABEL: @a_live_value_keeps_its_slot
// CHECK: in arena 0
// CHECK: in arena 1
// CHECK: in arena 2
// CHECK: in output 0
func.func @a_live_value_keeps_its_slot(%x: !t) -> !t {
  %a = weft.neg %x : (!t) -> !t
  %b = weft.neg %a : (!t) -> !t
  %c = weft.neg %b : (!t) -> !t
  %d = weft.add %a, %c : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: @constants_and_outputs
// CHECK: in constants 0
// CHECK: in output 1
// CHECK: in output 0
func.func @constants_and_outputs(%x: !t) -> (!t, !t) {
  %one = weft.constant dense<1.0> : !t
  %a = weft.neg %one : (!t) -> !t
  %b = weft.add %a, %x : (!t, !t) -> !t
  %c = weft.neg %b : (!t) -> !t
  return %c, %b : !t, !t
}
