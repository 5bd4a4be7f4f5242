// RUN: ingot-opt %s --split-input-file --ingot-stream --verify-diagnostics | FileCheck %s

// A window's earlier rows become a state, which starts as the padding.
// CHECK: func.func @main(%arg0: tensor<?xf32, "block">
// CHECK-SAME: ingot.initial = dense<7.0{{.*}}> : tensor<1x2x1xf32>, ingot.state = "ingot.stream.0"
// CHECK-SAME: ingot.latency = 0 : i64, ingot.receptive_field = 3
// CHECK: prim.concat %arg1, {{.*}} axis 1
!signal = tensor<?xf32, "t">
!windows = tensor<?x3xf32, "t, 3">
func.func @main(%x: !signal) -> !signal {
  %w = prim.view %x affine_map<(t, k) -> (t + k - 2)> fill(7.0 : f32) : !signal to !windows
  %y = prim.reduce sum %w() : (!windows) -> !signal {
  ^bb0(%sum: f32):
    prim.yield %sum : f32
  }
  return %y : !signal
}

// -----

!signal = tensor<?xf32, "t">
func.func @main(%x: !signal) -> !signal {
  // expected-error @+1 {{it looks ahead in time: an output's step t needs step t + 1}}
  %y = prim.view %x affine_map<(t) -> (t + 1)> fill(0.0 : f32) : !signal to !signal
  return %y : !signal
}
