// RUN: ingot-opt %s --ingot-decompose --ingot-fold | FileCheck %s --check-prefix=PRIM
// RUN: ingot-opt %s --ingot-decompose --ingot-fold --ingot-cpu-pack=cpu=x86-64-v3 --ingot-fold | FileCheck %s --check-prefix=PACK
// RUN: ingot-opt %s --ingot-decompose --ingot-fold --ingot-cpu-pack=cpu=x86-64-v4+vnni --ingot-fold --ingot-cpu-kernels=cpu=x86-64-v4+vnni | FileCheck %s
// RUN: ingot-opt %s --ingot-decompose --ingot-fold --ingot-gpu-pack --ingot-fold --ingot-gpu-kernels | FileCheck %s --check-prefix=GPU

// Weights of 4 bits stay so until a kernel reads them. The input is rounded block by block.
// PRIM: prim.block_contract {{.*}}may_round
// PACK: prim.reduce max {{.*}} -> tensor<3x2xf32>
// PACK: prim.packed_block_contract {{.*}}bits = 4 {{.*}}"pmaddubsw"{{.*}}tensor<2x8x16xi32>
// CHECK: func.func private @blocks_
// CHECK: kernel.dot
// GPU: kernel.weight_sizes = array<i64: 1024, 256>
// GPU: arith.shrsi {{.*}}%c28_i32
func.func @main(%x: tensor<3x64xf32>) -> tensor<3x32xf32> {
  %weights = ingot.constant dense<5> : tensor<32x64xi8>
  %scales = ingot.constant dense<0.25> : tensor<32x2xf32>
  %y = ingot.block_matmul %x, %weights scales %scales {may_round}
      : (tensor<3x64xf32>, tensor<32x64xi8>, tensor<32x2xf32>) -> tensor<3x32xf32>
  return %y : tensor<3x32xf32>
}
