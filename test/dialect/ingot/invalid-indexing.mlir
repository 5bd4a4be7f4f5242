// RUN: ingot-opt %s --split-input-file --verify-diagnostics
// Operators that index, resample, transform and detect.

func.func @too_deep(%x: tensor<2x3xf32>, %y: tensor<2xi32>) {
  // expected-error @+1 {{cannot index [2, 3] from axis 1 with [2]}}
  %0 = ingot.gather %x at %y axis 1 : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @batches(%x: tensor<2x3xf32>, %y: tensor<4x1xi32>) {
  // expected-error @+1 {{needs 1 equal axes}}
  %0 = ingot.gather %x at %y axis 1 {batch_rank = 1} : (tensor<2x3xf32>, tensor<4x1xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @empty_axis(%x: tensor<0xf32>, %y: tensor<1xi32>) {
  // expected-error @+1 {{cannot index an empty axis}}
  %0 = ingot.gather %x at %y axis 0 : (tensor<0xf32>, tensor<1xi32>) -> tensor<f32>
  return
}

// -----

func.func @updates(%x: tensor<2x3xf32>, %y: tensor<1xi32>, %z: tensor<2xf32>) {
  // expected-error @+1 {{needs updates of shape [3], not [2]}}
  %0 = ingot.scatter %z into %x at %y : (tensor<2x3xf32>, tensor<1xi32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @large_block(%x: tensor<2xf32>, %y: tensor<1xi32>) {
  // expected-error @+1 {{cannot fit a block of [3] in [2]}}
  %0 = ingot.dynamic_slice %x begin %y sizes [3] : (tensor<2xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @begin(%x: tensor<2xf32>, %y: tensor<2xi32>, %z: tensor<1xf32>) {
  // expected-error @+1 {{needs 'begin' of shape [1], not [2]}}
  %0 = ingot.update_slice %z into %x begin %y : (tensor<2xf32>, tensor<2xi32>, tensor<1xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @depth(%x: tensor<i32>, %y: tensor<f32>, %z: tensor<f32>) {
  // expected-error @+1 {{'depth' failed to satisfy constraint: an extent}}
  %0 = ingot.one_hot %x, %y, %z depth -1 : (tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @value(%x: tensor<2xf32>, %y: tensor<1xf32>) {
  // expected-error @+1 {{needs a value of rank 0, not 1}}
  %0 = ingot.pad_with %x, %y before [1] after [0] : (tensor<2xf32>, tensor<1xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @wide_mirror(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot mirror 2 elements of an axis of 2}}
  %0 = ingot.mirror_pad %x before [2] after [0] : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @both_grids(%x: tensor<1x2x2x1xf32>) {
  // expected-error @+1 {{both aligned corners and half-pixel centres}}
  %0 = ingot.resize bilinear %x to [3, 3] {align_corners, half_pixel} : (tensor<1x2x2x1xf32>) -> tensor<1x3x3x1xf32>
  return
}

// -----

func.func @wide_pixels(%x: tensor<1x2x2x1xi32>) {
  // expected-error @+1 {{cannot interpolate 'i32'}}
  %0 = ingot.resize bilinear %x to [3, 3] : (tensor<1x2x2x1xi32>) -> tensor<1x3x3x1xi32>
  return
}

// -----

func.func @long_transform(%x: tensor<1x2xf32>) {
  // expected-error @+1 {{needs two lengths of at most 16777216}}
  %0:2 = ingot.rfft2d %x lengths [1, 20000000] : (tensor<1x2xf32>) -> (tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @anchors(%x: tensor<3x4xf32>, %y: tensor<3x2xf32>, %z: tensor<2x4xf32>) {
  // expected-error @+1 {{needs anchors of shape [3, 4], not [2, 4]}}
  %0:4 = ingot.detect %x, %y, %z {scales = array<f32: 1.0, 1.0, 1.0, 1.0>, least_score = 0.0 : f32,
      most_overlap = 0.5 : f32, detections = 1 : i32, labels = 1 : i32}
      : (tensor<3x4xf32>, tensor<3x2xf32>, tensor<2x4xf32>) -> (tensor<1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
  return
}

// -----

func.func @overlap(%x: tensor<3x4xf32>, %y: tensor<3x2xf32>, %z: tensor<3x4xf32>) {
  // expected-error @+1 {{needs a limit on overlap above 0}}
  %0:4 = ingot.detect %x, %y, %z {scales = array<f32: 1.0, 1.0, 1.0, 1.0>, least_score = 0.0 : f32,
      most_overlap = 0.0 : f32, detections = 1 : i32, labels = 1 : i32}
      : (tensor<3x4xf32>, tensor<3x2xf32>, tensor<3x4xf32>) -> (tensor<1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
  return
}
