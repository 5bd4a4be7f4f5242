// RUN: ingot-opt %s --split-input-file --ingot-gpu-kernels | FileCheck %s
// RUN: ingot-opt %s --split-input-file --ingot-gpu-kernels=gpu=adreno | FileCheck %s --check-prefix=ADRENO
// RUN: ingot-opt %s --split-input-file --ingot-gpu-kernels=gpu=mali | FileCheck %s --check-prefix=MALI
// RUN: not ingot-opt %s --ingot-gpu-kernels=gpu=abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// A large product goes through local memory, within the limit of small devices.
// CHECK: func.func private @tiled_0
// CHECK: kernel.barrier
// CHECK: kernel.launch @launch_0({{.*}}) tasks 128
// CHECK: func.func @launch_0{{.*}}kernel.group_size = 256
// CHECK: kernel.local : memref<16384xi8, 3>

// ADRENO: func.func private @tiled_0
// ADRENO: kernel.group_size = 128
// ADRENO: kernel.local : memref<8192xi8, 3>

// Where staging does not pay, each item has a register tile of 4 by 4 over global memory.
// MALI: func.func private @direct_0
// MALI-NOT: kernel.barrier
// MALI-COUNT-4: kernel.store
// MALI: kernel.launch @launch_0({{.*}}) tasks 256
// MALI: kernel.group_size = 64
// MALI-NOT: kernel.local

// UNKNOWN: unknown GPU 'abacus'; choose from desktop, nvidia, mali, adreno
!m = tensor<512x512xf32>
!terms = tensor<512x512x512xf32>
func.func @main(%a: !m, %b: !m, %init: !m) -> !m {
  %lhs = prim.view %a affine_map<(m, n, k) -> (m, k)> : !m to !terms
  %rhs = prim.view %b affine_map<(m, n, k) -> (k, n)> : !m to !terms
  %y = prim.contract %lhs, %rhs init %init() : (!terms, !terms, !m) -> !m {
  ^bb0(%sum: f32):
    prim.yield %sum : f32
  }
  return %y : !m
}
