// kernel.turns. Ends the work-group's turn, if that is not -1, and waits until its next may start.
// OpenCL orders no memory between work-groups, so elsewhere the first of them takes every turn.

__attribute__((always_inline)) static int next_turn(global char *status, local char *scratch,
                                                    int count, int width, int turn) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#if defined(INGOT_NVIDIA) && INGOT_NVIDIA >= 80
  if (get_local_id(0) == 0) {
    // The low half counts the turns that were dealt, and the high half those that have ended.
    global ulong *counts = (global ulong *)status + 1;
    ulong added = turn < 0 ? 1 : 0x100000001UL, seen;
    asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;"
                 : "=l"(seen) : "l"(counts), "l"(added) : "memory");
    int own = (int)seen, awaited = own < count ? own / width * width : 0;
    for (seen += added; (int)(seen >> 32) < awaited;)
      asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(counts) : "memory");
    // Each work-group is dealt one number past the end.
    if (own == count + (int)get_num_groups(0) - 1)
      *counts = 0;
    *(local int *)scratch = own;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  turn = *(local int *)scratch;
  barrier(CLK_LOCAL_MEM_FENCE);
  return turn;
#else
  return turn < 0 && get_group_id(0) != 0 ? count : turn + 1;
#endif
}
