// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<6xf32>) {
  // expected-error @+1 {{must keep the number of elements}}
  %y = prim.reshape %x : tensor<6xf32> to tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<6xf32>) {
  // expected-error @+1 {{needs a fill, since it reads outside axis 0}}
  %y = prim.view %x affine_map<(i) -> (i + 1)> : tensor<6xf32> to tensor<6xf32>
  return
}

// -----

func.func @main(%x: tensor<6xf32>) {
  // expected-error @+1 {{needs a linear map}}
  %y = prim.view %x affine_map<(i) -> (i mod 6)> : tensor<6xf32> to tensor<12xf32>
  return
}

// -----

func.func @main(%x: tensor<6xi8>) {
  // expected-error @+1 {{needs a fill of type 'i32'}}
  %y = prim.view %x affine_map<(i) -> (i - 1)> fill(0.0 : f32) : tensor<6xi8> to tensor<8xi8>
  return
}

// -----

func.func @main(%x: tensor<6xf32>) {
  // expected-error @+1 {{needs a map from the result's axes to the source's}}
  %y = prim.view %x affine_map<(i, j) -> (i)> : tensor<6xf32> to tensor<6xf32>
  return
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x3xf32>) {
  // expected-error @+1 {{needs parts that differ only along its axis}}
  %y = prim.concat %a, %b axis 1 : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @main(%a: tensor<2xf32>) {
  // expected-error @+1 {{needs parts that fill its result}}
  %y = prim.concat %a, %a axis 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs one shape for all results and extra operands}}
  %y = prim.map(%x) : (tensor<2xf32>) -> tensor<3xf32> {
  ^bb0(%a: f32):
    prim.yield %a : f32
  }
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{needs a body argument of each extra operand's compute type}}
  %y = prim.map(%x) : (tensor<2xi8>) -> tensor<2xi8> {
  ^bb0(%a: i8):
    prim.yield %a : i8
  }
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a body that yields each result's compute type}}
  %y = prim.map(%x) : (tensor<2xf32>) -> tensor<2xi8> {
  ^bb0(%a: f32):
    prim.yield %a : f32
  }
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  %y = prim.map(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: f32):
    // expected-error @+1 {{cannot stand in a primitive's body}}
    %b = math.atan %a : f32
    prim.yield %b : f32
  }
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  %y = prim.map(%x) : (tensor<2xi8>) -> tensor<2xi8> {
  ^bb0(%a: i32):
    // expected-error @+1 {{needs a table of 'i32'}}
    %b = prim.lookup %a in dense<[1.0, 2.0]> : tensor<2xf32> -> i32
    prim.yield %b : i32
  }
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a source whose shape starts with the results'}}
  %y = prim.reduce sum %x() : (tensor<2x3xf32>) -> tensor<3xf32> {
  ^bb0(%a: f32):
    prim.yield %a : f32
  }
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %init: tensor<2xf32>) {
  // expected-error @+1 {{takes zero points only with integers}}
  %y = prim.contract %x, %x init %init() attributes {lhs_zero = 1 : si32}
     : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: f32):
    prim.yield %a : f32
  }
  return
}

// -----

func.func @main(%x: tensor<2x3xi8>, %init: tensor<2xi8>) {
  // expected-error @+1 {{needs an init of the results' shape and the accumulator's type}}
  %y = prim.contract %x, %x init %init()
     : (tensor<2x3xi8>, tensor<2x3xi8>, tensor<2xi8>) -> tensor<2xi32> {
  ^bb0(%a: i32):
    prim.yield %a : i32
  }
  return
}

// -----

func.func @main(%x: tensor<10x5xi16>, %w: tensor<2x5x8xi32>, %init: tensor<10xi32>) {
  // expected-error @+1 {{needs a right operand of shape 2, 3, 8}}
  %y = prim.packed_contract %x, %w init %init() attributes {group = 2, instruction = "pairs", lanes = 8}
     : (tensor<10x5xi16>, tensor<2x5x8xi32>, tensor<10xi32>) -> tensor<10xi32> {
  ^bb0(%a: i32):
    prim.yield %a : i32
  }
  return
}

// -----

func.func @main(%h: tensor<3xf32>, %xs: tensor<4x3xf32>) {
  // expected-error @+1 {{needs a body that takes the carried values and an entry of each sequence}}
  %y = prim.scan(%h, %xs) steps 5 carried 1 : (tensor<3xf32>, tensor<4x3xf32>) -> tensor<3xf32> {
  ^bb0(%a: tensor<3xf32>, %x: tensor<3xf32>):
    prim.yield %x : tensor<3xf32>
  }
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{needs a resource of 400 bytes, not 0}}
  %y = prim.constant dense_resource<absent> : tensor<100xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %i: tensor<4xi32>) {
  // expected-error @+1 {{needs an index of the results' shape, and a source with one more axis}}
  %y = prim.gather %x[%i]() : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32> {
  ^bb0(%a: f32):
    prim.yield %a : f32
  }
  return
}

// -----

func.func @main(%x: tensor<2x4xf32>, %i: tensor<3x1xi32>, %u: tensor<3x1xf32>) {
  // expected-error @+1 {{needs a matrix, and a row of updates for each index}}
  %y = prim.scatter %x[%i], %u : tensor<2x4xf32>, tensor<3x1xi32>, tensor<3x1xf32>
  return
}

// -----

func.func @main(%h: tensor<3xf32>) {
  // expected-error @+1 {{without steps, needs a first carried value of 'tensor<ui8>'}}
  %y = prim.scan(%h) carried 1 : (tensor<3xf32>) -> tensor<3xf32> {
  ^bb0(%a: tensor<3xf32>):
    prim.yield %a : tensor<3xf32>
  }
  return
}

// -----

func.func @main(%x: tensor<4xi32>) {
  // expected-error @+1 {{needs integer keys, and results that are at most as long}}
  %y:2 = prim.sort %x : (tensor<4xi32>) -> (tensor<5xi32>, tensor<5xi32>)
  return
}
