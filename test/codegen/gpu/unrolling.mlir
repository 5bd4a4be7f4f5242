// RUN: ingot-opt %s --split-input-file --ingot-gpu-kernels | FileCheck %s
// RUN: ingot-opt %s --ingot-gpu-kernels=gpu=nvidia | FileCheck %s --check-prefix=TURNS

// Each part of the product reads all of the carried value, which the map's parts write. With two
// buffers for it both fit one launch: the loop takes two iterations at a time, and the odd one follows.
// CHECK: func.func @run
// CHECK: scf.for {{.*}} to %c3
// CHECK-NEXT: kernel.launch
// CHECK-NEXT: kernel.launch
// CHECK-NEXT: }
// CHECK-NEXT: kernel.launch

// Where work-groups can wait for each other, one launch runs the loop, with one body for both.
// TURNS: func.func @run
// TURNS-NOT: scf.for
// TURNS: kernel.turns
// TURNS: arith.select {{.*}} : memref
// TURNS-COUNT-2: func.call
// TURNS-NOT: func.call
// TURNS: return
!v = tensor<512xf32>
!w = tensor<512x512xf32>
func.func @main(%h: !v, %w: !w, %init: !v) -> !v {
  %last = prim.scan(%h) steps 7 carried 1 : (!v) -> !v {
  ^bb0(%old: !v):
    %lhs = prim.view %old affine_map<(n, k) -> (k)> : !v to !w
    %sums = prim.contract %lhs, %w init %init() : (!w, !w, !v) -> !v {
    ^bb0(%sum: f32):
      prim.yield %sum : f32
    }
    %new = prim.map(%sums) : (!v) -> !v { ^bb0(%v: f32): %n = arith.negf %v : f32 prim.yield %n : f32 }
    prim.yield %new : !v
  }
  return %last : !v
}
