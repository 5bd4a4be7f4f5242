// RUN: ingot-opt %s --ingot-histories | FileCheck %s
// RUN: ingot-opt %s --ingot-histories --ingot-cpu-kernels=cpu=x86-64 | FileCheck %s --check-prefix=PLAN

// Time becomes the first axis, and the concat the next value.
// CHECK: %arg1: tensor<100x8xf32> {ingot.history = {strides = array<i64: 1, 100>, type = tensor<8x100xf32>}
// CHECK: %[[GROWN:.*]] = prim.concat %arg1, {{.*}} axis 0
// CHECK: return {{.*}}, %[[GROWN]]

// The new rows go in and the oldest come out. No others are copied.
// PLAN: kernel.arena_bytes = 0
// PLAN-LABEL: func.func @run
// PLAN-COUNT-2: kernel.launch
// PLAN-NOT: kernel.launch
// PLAN: kernel.advance {{.*}} {rows = 100 : i64, width = 32 : i64}
!block = tensor<8x4xf32>
!past = tensor<8x100xf32>
!joint = tensor<8x104xf32>
func.func @main(%x: !block, %past: !past {ingot.state = "h"}) -> (!block, !past {ingot.state = "h"}) {
  %joint = prim.concat %past, %x axis 1 : (!past, !block) -> !joint
  %y = prim.view %joint affine_map<(c, t) -> (c, t)> : !joint to !block
  %next = prim.view %joint affine_map<(c, t) -> (c, t + 4)> : !joint to !past
  return %y, %next : !block, !past
}
