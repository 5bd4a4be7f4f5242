// RUN: ingot-opt %s --ingot-decompose --ingot-fold | FileCheck %s

// Work on parameters alone moves to @prepare, and its result gets a slot.
// CHECK-LABEL: func.func @main
// CHECK: %[[SQUARES:.*]] = prim.parameter 1 : tensor<2xf32>
// CHECK: prim.map(%arg0, %[[SQUARES]])
// CHECK-LABEL: func.func @prepare
// CHECK: %[[MOVED:.*]] = prim.map(%arg0, %arg0)
// CHECK: return %arg0, %[[MOVED]]
!t = tensor<2xf32>
func.func @main(%x: !t) -> !t {
  %w = ingot.parameter "w" dense<[1.0, 2.0]> : !t
  %squares = ingot.mul %w, %w : (!t, !t) -> !t
  %y = ingot.add %x, %squares : (!t, !t) -> !t
  return %y : !t
}
func.func @prepare(%w: !t) -> !t {
  return %w : !t
}
