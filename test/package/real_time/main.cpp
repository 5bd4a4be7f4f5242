// Runs a stream while its parameters are swapped. With COUNTS_CALLS one thread does both, and may
// neither allocate, lock nor call the system. Otherwise a second thread prepares, for TSan to
// watch.
#include "net.hpp"

#include <array>
#include <atomic>
#include <fstream>
#include <thread>
#include <vector>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static net_model model;
static std::array<net_parameter_memory, 2> memories;

static void require(bool holds) {
  if (!holds)
    _exit(1);
}

/// The last sample of a block.
static float play(int64_t steps) {
  static std::array<float, net_model::Input0::elements> x{1, -1, 1};
  static std::array<float, net_model::Output0::elements> y;
  const std::array<int64_t, 3> shape{1, net_model::Input0::shape[1], steps};
  const int64_t *shapes = shape.data();
  require(model.setInputShapes(&shapes) == 0 && model.run(x.data(), y.data()) == 0);
  return y[steps - 1];
}

static void prepare(const std::vector<char> &file, net_parameter_memory &memory) {
  require(net_prepare_file(model.session(), file.data(), file.size(), &memory, nullptr) == 0);
}

#ifdef COUNTS_CALLS
static bool isPlaying = false;

#define FORBID(Result, name, parameters, arguments)                                                \
  extern "C" Result __libc_##name parameters;                                                      \
  extern "C" Result name parameters noexcept {                                                     \
    require(!isPlaying);                                                                           \
    return __libc_##name arguments;                                                                \
  }
FORBID(void *, malloc, (size_t bytes), (bytes))
FORBID(void *, calloc, (size_t count, size_t bytes), (count, bytes))
FORBID(void *, realloc, (void *old, size_t bytes), (old, bytes))
FORBID(void *, memalign, (size_t alignment, size_t bytes), (alignment, bytes))
FORBID(void, free, (void *old), (old))
extern "C" void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return memalign(alignment, bytes);
}
extern "C" int posix_memalign(void **result, size_t alignment, size_t bytes) noexcept {
  return (*result = memalign(alignment, bytes)) ? 0 : 1;
}
// With one thread, a lock need not lock.
extern "C" int pthread_mutex_lock(pthread_mutex_t *) noexcept { return require(!isPlaying), 0; }
extern "C" int pthread_mutex_unlock(pthread_mutex_t *) noexcept { return 0; }

static void swapAndPlay(const std::vector<char> &file) {
  prepare(file, memories[0]);
  // From here any system call but these two ends the process.
  std::array<sock_filter, 5> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_write, 2, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 1, 0),
                                    BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
                                    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  isPlaying = true;
  for (int64_t steps = 1; steps <= 40; ++steps) {
    require(model.reset() == 0);
    const float own = play(steps);
    require(model.reset() == 0 && net_set_parameters(model.session(), memories.data()) == 0);
    require(play(steps) != own && net_get_parameters(model.session()) == memories.data());
    require(net_set_parameters(model.session(), nullptr) == 0);
  }
}
#else
static void swapAndPlay(const std::vector<char> &file) {
  std::atomic<bool> isDone = false;
  std::thread loader([&] {
    for (size_t swap = 0; swap < 100; ++swap) {
      net_parameter_memory &memory = memories[swap % 2];
      prepare(file, memory);
      require(net_set_parameters(model.session(), &memory) == 0);
      while (net_get_parameters(model.session()) != &memory)
        std::this_thread::yield();
    }
    isDone = true;
  });
  for (int64_t run = 0; !isDone; ++run)
    play(run % 40 + 1);
  loader.join();
}
#endif

int main(int, char **arguments) {
  std::ifstream stream(arguments[1], std::ios::binary);
  const std::vector<char> file(std::istreambuf_iterator<char>(stream), {});
  swapAndPlay(file);
  _exit(write(STDOUT_FILENO, "ok\n", 3) == 3 ? 0 : 1);
}
