// RUN: ingot-opt %s --ingot-decompose --ingot-fold --cse --ingot-fuse-attention | FileCheck %s

!heads = tensor<2x256x16xf32>
!scores = tensor<2x256x256xf32>

// Whatever maps stand before the softmax become the body.
// CHECK-LABEL: @biased_and_capped
// CHECK-NOT: prim.contract
// CHECK: prim.attention
// CHECK: math.tanh
// CHECK: arith.addf
// CHECK-NOT: prim.reduce
func.func @biased_and_capped(%q: !heads, %k: !heads, %v: !heads, %bias: tensor<256xf32>) -> !heads {
  %dots = ingot.batch_matmul %q, %k transposed : (!heads, !heads) -> !scores
  %capped = ingot.tanh %dots : (!scores) -> !scores
  %scores = ingot.add %capped, %bias : (!scores, tensor<256xf32>) -> !scores
  %weights = ingot.softmax %scores : (!scores) -> !scores
  %y = ingot.batch_matmul %weights, %v : (!scores, !heads) -> !heads
  return %y : !heads
}

// Few scores stay in the cache anyway.
// CHECK-LABEL: @short
// CHECK-NOT: prim.attention
// CHECK: return
func.func @short(%q: tensor<9x16xf32>) -> tensor<9x16xf32> {
  %dots = ingot.batch_matmul %q, %q transposed : (tensor<9x16xf32>, tensor<9x16xf32>) -> tensor<9x9xf32>
  %weights = ingot.softmax %dots : (tensor<9x9xf32>) -> tensor<9x9xf32>
  %y = ingot.batch_matmul %weights, %q : (tensor<9x9xf32>, tensor<9x16xf32>) -> tensor<9x16xf32>
  return %y : tensor<9x16xf32>
}
