// 96 rows of 256 floats, times 64 columns.
!x = tensor<96x256xf32>
!terms = tensor<96x64x256xf32>
!y = tensor<96x64xf32>
func.func @main(%x: !x, %init: !y) -> !y {
  %w = prim.constant dense<0.3> : tensor<64x256xf32>
  %lhs = prim.view %x affine_map<(m, n, k) -> (m, k)> : !x to !terms
  %rhs = prim.view %w affine_map<(m, n, k) -> (n, k)> : tensor<64x256xf32> to !terms
  %y = prim.contract %lhs, %rhs init %init() : (!terms, !terms, !y) -> !y {
  ^bb0(%sum: f32):
    prim.yield %sum : f32
  }
  return %y : !y
}
