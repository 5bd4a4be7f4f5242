// RUN: ingot-opt %s --split-input-file --ingot-cpu-kernels=cpu=scalar | FileCheck %s

// A chain works in place, and equal kernels are one function.
// CHECK: kernel.arena_bytes = 256
// CHECK-LABEL: func.func @run
// CHECK: kernel.launch @[[APART:[a-z_0-9]*]](
// CHECK: kernel.launch @{{.*}}(%[[SAME:[0-9]+]], %[[SAME]])
// CHECK: kernel.launch @[[APART]](
!t = tensor<64xf32>
func.func @main(%x: !t) -> !t {
  %a = prim.map(%x) : (!t) -> !t { ^bb0(%v: f32): %n = arith.negf %v : f32 prim.yield %n : f32 }
  %b = prim.map(%a) : (!t) -> !t { ^bb0(%v: f32): %n = arith.negf %v : f32 prim.yield %n : f32 }
  %c = prim.map(%b) : (!t) -> !t { ^bb0(%v: f32): %n = arith.negf %v : f32 prim.yield %n : f32 }
  return %c : !t
}

// -----

// The parts of a concat are computed straight into the output.
// CHECK: kernel.arena_bytes = 0
// CHECK-LABEL: func.func @run
// CHECK-COUNT-2: kernel.launch @map
// CHECK-NOT: kernel.launch
!t = tensor<4x8xf32>
func.func @main(%x: !t) -> tensor<4x16xf32> {
  %a = prim.map(%x) : (!t) -> !t { ^bb0(%v: f32): %n = arith.negf %v : f32 prim.yield %n : f32 }
  %b = prim.map(%x) : (!t) -> !t { ^bb0(%v: f32): %n = math.absf %v : f32 prim.yield %n : f32 }
  %y = prim.concat %a, %b axis 1 : (!t, !t) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

// -----

// Kept state is carried through a scan where it lies, with no copy.
// CHECK: kernel.arena_bytes = 0
// CHECK-LABEL: func.func @run
// CHECK-NOT: kernel.launch
// CHECK: scf.for
// CHECK: kernel.launch @map
// CHECK-NOT: kernel.launch
!t = tensor<8xf32>
!ts = tensor<5x8xf32>
func.func @main(%xs: !ts, %h: !t {ingot.state = "h"}) -> (!ts, !t {ingot.state = "h"}) {
  %last, %ys = prim.scan(%h, %xs) steps 5 carried 1 : (!t, !ts) -> (!t, !ts) {
  ^bb0(%old: !t, %x: !t):
    %new = prim.map(%old, %x) : (!t, !t) -> !t {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      prim.yield %sum : f32
    }
    prim.yield %new, %new : !t, !t
  }
  return %ys, %last : !ts, !t
}

// -----

// Two states that change places go through the arena.
// CHECK: kernel.arena_bytes = 128
// CHECK-LABEL: func.func @run
// CHECK-COUNT-4: kernel.launch @copy
!t = tensor<8xf32>
func.func @main(%a: !t {ingot.state = "a"}, %b: !t {ingot.state = "b"})
    -> (!t {ingot.state = "a"}, !t {ingot.state = "b"}) {
  return %b, %a : !t, !t
}
