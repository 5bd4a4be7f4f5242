// RUN: ingot-opt %s --ingot-expand-math --ingot-cpu-kernels=cpu=x86-64 | FileCheck %s

// An attention puts its heads side by side for the next kernel, with no copy between them.
// CHECK-LABEL: func.func @run
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch @attention_0
// CHECK-NOT: copy
// CHECK: kernel.launch @map_1
// CHECK-NOT: kernel.launch
!heads = tensor<2x24x16xf32>
!rows = tensor<24x32xf32>
func.func @main(%q: !heads, %k: !heads, %v: !heads) -> !rows {
  %a = prim.attention %q, %k, %v() : (!heads, !heads, !heads) -> !heads {
  ^bb0(%dot: f32):
    prim.yield %dot : f32
  }
  %turned = prim.view %a affine_map<(q, h, w) -> (h, q, w)> : !heads to tensor<24x2x16xf32>
  %rows = prim.reshape %turned : tensor<24x2x16xf32> to !rows
  %y = prim.map(%rows) : (!rows) -> !rows {
  ^bb0(%x: f32):
    %twice = arith.addf %x, %x : f32
    prim.yield %twice : f32
  }
  return %y : !rows
}
