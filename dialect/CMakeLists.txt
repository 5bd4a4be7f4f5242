ingot_find_sources(sources)
add_library(ingot_dialect STATIC ${sources})
ingot_use_mlir(ingot_dialect)
# The fuzzers link instrumented copies of its neighbours, but not of this generated code.
set_source_files_properties(ingot/IngotOps.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

ingot_tablegen(ingot/IngotBase.td ingot/Ingot KINDS Interfaces)
ingot_tablegen(ingot/IngotOps.td ingot/Ingot KINDS Dialect Enums Ops)
ingot_tablegen(kernel/KernelOps.td kernel/Kernel KINDS Dialect Enums Attributes Ops)
ingot_tablegen(kernel/CpuOps.td kernel/Cpu KINDS Ops
  FLAGS "-op-include-regex=_dot|advance|load_words|prefetch|share|shuffle|tile_|widen")
ingot_tablegen(kernel/GpuOps.td kernel/Gpu KINDS Ops
  FLAGS "-op-include-regex=_async|_copies|_fragment|mma|swizzle|turns")
ingot_tablegen(prim/PrimOps.td prim/Prim KINDS Dialect Interfaces Ops
  FLAGS -dialect=prim -op-include-regex=^prim)
