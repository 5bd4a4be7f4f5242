/* Starts a program on one of QEMU's Cortex-M boards. Newlib does the rest by semihosting. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void _start(void);

/* Newlib moves to the stack that QEMU gives it. */
static uint64_t firstStack[32];

static void reset(void) {
  volatile uint32_t *coprocessorAccess = (volatile uint32_t *)0xe000ed88;
  *coprocessorAccess |= 0xfU << 20;
  __asm__ volatile("dsb\nisb");
  _start();
}

static void fault(void) { _Exit(99); }

__attribute__((section(".vectors"), used)) static const struct {
  void *stack;
  void (*handlers[3])(void);
} vectors = {firstStack + 32, {reset, fault, fault}};

/* Newlib's own wants the heap below the stack, which a board may keep in another memory. */
void *_sbrk(ptrdiff_t bytes) {
  extern char end[];
  static char *top = end;
  top += bytes;
  return top - bytes;
}
