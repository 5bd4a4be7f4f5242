// 96 rows of 256 bytes, times 64 columns.
!x = tensor<96x256xi8>
!terms = tensor<96x64x256xi8>
!y = tensor<96x64xi32>
func.func @main(%x: !x, %init: !y) -> !y {
  %w = prim.constant dense<3> : tensor<64x256xi8>
  %lhs = prim.view %x affine_map<(m, n, k) -> (m, k)> : !x to !terms
  %rhs = prim.view %w affine_map<(m, n, k) -> (n, k)> : tensor<64x256xi8> to !terms
  %y = prim.contract %lhs, %rhs init %init() : (!terms, !terms, !y) -> !y {
  ^bb0(%sum: i32):
    prim.yield %sum : i32
  }
  return %y : !y
}
