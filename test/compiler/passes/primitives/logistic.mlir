// RUN: ingot-opt %s --ingot-expand-math | FileCheck %s --implicit-check-not=math.exp
// RUN: ingot-opt %s --ingot-expand-math --ingot-fold | FileCheck %s --check-prefix=VALUE

// 1 / (1 + e^x) becomes one quotient of two polynomials, and keeps its relative precision.
// CHECK: arith.divf %{{[0-9]+}}, %{{[0-9]+}}
// VALUE: dense<[1.000000e+00, 0.731058{{[0-9]*}}, 5.000000e-01, 1.92874{{[0-9]*}}E-22, 0.000000e+00]>
!t = tensor<5xf32>
func.func @main() -> !t {
  %x = prim.constant dense<[-200.0, -1.0, 0.0, 50.0, 200.0]> : !t
  %y = prim.map(%x) : (!t) -> !t {
  ^bb0(%a: f32):
    %one = arith.constant 1.0 : f32
    %e = math.exp %a : f32
    %sum = arith.addf %e, %one : f32
    %q = arith.divf %one, %sum : f32
    prim.yield %q : f32
  }
  return %y : !t
}
