// RUN: ingot-opt %s --ingot-micro-rounding | FileCheck %s

!i8 = !quant.uniform<i8:f32, 0.5>
!i16 = !quant.uniform<i16:f32, 0.5>

// Bytes are rounded twice, which is the default, and wider sums with a mantissa of 16 bits.
// CHECK: ingot.fully_connected %arg0, %arg2 :
// CHECK: ingot.fully_connected %arg1, %arg2 rounding coarse
func.func @main(%x: tensor<2x9x!i8>, %y: tensor<2x9x!i16>, %w: tensor<3x9x!i8>)
    -> (tensor<2x3x!i8>, tensor<2x3x!i16>) {
  %0 = ingot.fully_connected %x, %w rounding once
      : (tensor<2x9x!i8>, tensor<3x9x!i8>) -> tensor<2x3x!i8>
  %1 = ingot.fully_connected %y, %w rounding once
      : (tensor<2x9x!i16>, tensor<3x9x!i8>) -> tensor<2x3x!i16>
  return %0, %1 : tensor<2x3x!i8>, tensor<2x3x!i16>
}
