// RUN: ingot-opt %s --ingot-cpu-pack=cpu=x86-64-v3 --ingot-fold --ingot-cpu-kernels=cpu=x86-64-v3 | FileCheck %s

// A small loop is one kernel. What it carries is stored once, after the last step.
// CHECK-LABEL: func.func @run
// CHECK: kernel.launch @recurrence_0
// CHECK-LABEL: func.func private @recurrence_0
// CHECK: scf.for {{.*}} iter_args
// CHECK-NOT: scf.for
// CHECK: kernel.shuffle
// CHECK: kernel.mul_add
// CHECK-NOT: kernel.store
// CHECK: scf.yield
// CHECK: kernel.store
!h = tensor<12xf32>
!terms = tensor<12x12xf32>
func.func @main(%first: !h, %xs: tensor<50x12xf32>) -> !h {
  %w = prim.constant dense<0.5> : !terms
  %last = prim.scan(%first, %xs) steps 50 carried 1 : (!h, tensor<50x12xf32>) -> !h {
  ^bb0(%h: !h, %x: !h):
    %lhs = prim.view %h affine_map<(n, k) -> (k)> : !h to !terms
    %sums = prim.contract %lhs, %w init %x() : (!terms, !terms, !h) -> !h {
    ^bb0(%sum: f32):
      prim.yield %sum : f32
    }
    %next = prim.map(%sums) : (!h) -> !h {
    ^bb0(%a: f32):
      %b = math.absf %a : f32
      prim.yield %b : f32
    }
    prim.yield %next : !h
  }
  return %last : !h
}
