// RUN: ingot-opt %s --ingot-expand-math --ingot-cpu-kernels=cpu=x86-64-v3 | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: ingot-opt %s --ingot-expand-math --ingot-gpu-kernels | FileCheck %s --check-prefixes=CHECK,GPU

// One kernel, and no room for the scores.
// CHECK: kernel.arena_bytes = 0
// CHECK: func.func private @attention_0
// CPU: kernel.mul_add
// GPU: kernel.barrier
// CHECK-NOT: func.func private @{{.*}}_1
!heads = tensor<2x256x16xf32>
func.func @main(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %y = prim.attention %q, %k, %v() : (!heads, !heads, !heads) -> !heads {
  ^bb0(%dot: f32):
    prim.yield %dot : f32
  }
  return %y : !heads
}
