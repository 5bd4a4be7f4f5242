// RUN: ingot-opt %s --ingot-decompose --ingot-narrow-weights=cpu=x86-64-v3 --ingot-fold | FileCheck %s

!w = tensor<1024x1024xf32>
!row = tensor<1x1024xf32>
!rows = tensor<64x1024xf32>

// CHECK-LABEL: @one_row
// CHECK-DAG: prim.constant {{.*}} : tensor<1024x1024xbf16>
// CHECK-DAG: prim.constant {{.*}} : tensor<1024x1024xf16>
// CHECK-DAG: prim.constant {{.*}} : tensor<1024x1024xf32>
func.func @one_row(%x: !row) -> !row {
  %short = ingot.constant dense<1.5> : !w
  %half = ingot.constant dense<1.0009765625> : !w
  %full = ingot.constant dense<0.1> : !w
  %0 = ingot.fully_connected %x, %short : (!row, !w) -> !row
  %1 = ingot.fully_connected %0, %half : (!row, !w) -> !row
  %2 = ingot.fully_connected %1, %full : (!row, !w) -> !row
  return %2 : !row
}

// With many rows, widening would cost more than reading does.
// CHECK-LABEL: @many_rows
// CHECK-NOT: bf16
func.func @many_rows(%x: !rows) -> !rows {
  %short = ingot.constant dense<1.5> : !w
  %0 = ingot.fully_connected %x, %short : (!rows, !w) -> !rows
  return %0 : !rows
}
