/* A QEMU plug-in that prints how many instructions ran. Debian ships no header for the interface.
 */
#include <inttypes.h>
#include <stdio.h>

typedef struct qemu_plugin_tb Block;
size_t qemu_plugin_tb_n_insns(const Block *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, Block *));
void qemu_plugin_register_vcpu_tb_exec_cb(Block *block, void (*ran)(unsigned, void *), int flags,
                                          void *context);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*ended)(uint64_t, void *), void *context);

int qemu_plugin_version = 1;
static uint64_t total;

static void ran(unsigned cpu, void *instructions) { total += (uintptr_t)instructions; }
static void ended(uint64_t id, void *context) {
  printf("instructions %" PRIu64 "\n", total);
  fflush(stdout);
}

static void translated(uint64_t id, Block *block) {
  qemu_plugin_register_vcpu_tb_exec_cb(block, ran, 0, (void *)qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_atexit_cb(id, ended, NULL);
  return 0;
}
