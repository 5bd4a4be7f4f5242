// RUN: split-file %s %t
// RUN: ingot-translate --print-opencl %t/good.mlir | FileCheck %s
// RUN: not ingot-translate --print-opencl %t/bad.mlir 2>&1 | FileCheck %s --check-prefix=BAD

//--- good.mlir
module attributes {kernel.target = "opencl"} {
  // CHECK-LABEL: static void precedence(
  // CHECK: p0[p1] = convert_int_sat((p2 ^ (p2 ^ (-1))) & (-2147483647 - 1));
  func.func private @precedence(%out: memref<?xi32>, %i: index, %x: i32) {
    %minusOne = arith.constant -1 : i32
    %least = arith.constant -2147483648 : i32
    %a = arith.xori %x, %minusOne : i32
    %b = arith.xori %x, %a : i32
    %c = arith.andi %b, %least : i32
    kernel.store(%c) %out[%i] : i32 -> memref<?xi32>
    return
  }

  // A load keeps its place before a store. Constants keep every bit.
  // CHECK-LABEL: static void order(
  // CHECK: const float v0 = p2 ? p0[p1] : as_float(-8388608);
  // CHECK-NEXT: p0[p1] = 0.1f;
  // CHECK-NEXT: p0[p1] = v0;
  func.func private @order(%p: memref<?xf32>, %i: index, %test: i1) {
    %tenth = arith.constant 0.1 : f32
    %least = arith.constant 0xFF800000 : f32
    %old = kernel.load_if %test, %p[%i] else %least : memref<?xf32> -> f32
    kernel.store(%tenth) %p[%i] : f32 -> memref<?xf32>
    kernel.store(%old) %p[%i] : f32 -> memref<?xf32>
    return
  }
}

//--- bad.mlir
module attributes {kernel.target = "opencl"} {
  func.func private @f(%x: f32) {
    // BAD: 'math.atan' op is not part of the kernel IR for this language
    %y = math.atan %x : f32
    return
  }
}
