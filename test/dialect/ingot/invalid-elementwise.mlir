// RUN: ingot-opt %s --split-input-file --verify-diagnostics
// Elementwise operators, and the rules that all operators share.

func.func @wrong_result(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a result of shape [2], not [3]}}
  %0 = ingot.tanh %x : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @dynamic(%x: tensor<?xf32>) {
  // expected-error @+1 {{must be shaped tensor}}
  %0 = ingot.tanh %x : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @double(%x: tensor<2xf64>) {
  // expected-error @+1 {{float, integer or per-tensor quantised}}
  %0 = ingot.tanh %x : (tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @too_many_axes(%x: tensor<1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{has 9 axes, and the limit is 8}}
  %0 = ingot.tanh %x : (tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @too_large(%x: tensor<65536x1xf32>, %y: tensor<65536xf32>) {
  // expected-error @+1 {{the limit is 2147483647 elements}}
  %0 = ingot.add %x, %y : (tensor<65536x1xf32>, tensor<65536xf32>) -> tensor<65536x65536xf32>
  return
}

// -----

func.func @no_broadcast(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast [2] with [3]}}
  %0 = ingot.add %x, %y : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5:3>
func.func @mixed(%x: tensor<2xf32>, %y: tensor<2x!q>) {
  // expected-error @+1 {{needs floats, or tensors quantised in one type of at most 16 bits}}
  %0 = ingot.sub %x, %y : (tensor<2xf32>, tensor<2x!q>) -> tensor<2xf32>
  return
}

// -----

func.func @narrow_integers(%x: tensor<2xi8>) {
  // expected-error @+1 {{needs integers that are quantised, or all i32, or all i64}}
  %0 = ingot.mul %x, %x : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @fused_tanh(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs an activation that clamps, not tanh}}
  %0 = ingot.add %x, %x activation tanh : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5:3>
!w = !quant.uniform<i8:f32, 0.25>
func.func @two_scales(%x: tensor<2x!q>, %y: tensor<2x!w>) {
  // expected-error @+1 {{requires the same element type}}
  %0 = ingot.maximum %x, %y : (tensor<2x!q>, tensor<2x!w>) -> tensor<2x!q>
  return
}

// -----

func.func @empty_range(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a min that is at most its max}}
  %0 = ingot.clamp %x min 1.0 max 0.0 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

!h = !quant.uniform<i32:f32, 0.001>
func.func @wide_logistic(%x: tensor<2x!h>) {
  // expected-error @+1 {{at most 16 bits}}
  %0 = ingot.logistic %x : (tensor<2x!h>) -> tensor<2x!h>
  return
}

// -----

func.func @quantize_to_float(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a float or quantised input and a quantised result}}
  %0 = ingot.quantize %x : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

!wide = !quant.uniform<i32:f32, 0.5>
func.func @quantize_to_i32(%x: tensor<2xf32>) {
  // expected-error @+1 {{quantises floats to at most 16 bits}}
  %0 = ingot.quantize %x : (tensor<2xf32>) -> tensor<2x!wide>
  return
}

// -----

func.func @dequantize_plain(%x: tensor<2xi8>) {
  // expected-error @+1 {{needs an input quantised in 8 or 16 bits}}
  %0 = ingot.dequantize %x : (tensor<2xi8>) -> tensor<2xf32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @missing_scale(%x: tensor<3x!rows>) {
  // expected-error @+1 {{lacks a scale for each channel}}
  %0 = ingot.dequantize %x : (tensor<3x!rows>) -> tensor<3xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5:3>
func.func @cast_quantized(%x: tensor<2x!q>) {
  // expected-error @+1 {{needs an input and a result that are not quantised}}
  %0 = ingot.cast %x : (tensor<2x!q>) -> tensor<2xf32>
  return
}

// -----

!u = !quant.uniform<u8:f32, 0.0078125:128>
!q = !quant.uniform<i8:f32, 0.5:3>
func.func @other_storage(%x: tensor<2x!q>) {
  // expected-error @+1 {{cannot read}}
  %0 = ingot.reinterpret %x : (tensor<2x!q>) -> tensor<2x!u>
  return
}
