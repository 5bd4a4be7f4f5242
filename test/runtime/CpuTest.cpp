#include "cpu/Host.h"
#include "cpu/ThreadPool.h"
#include "support/Fixture.h"

#include <cfenv>
#include <latch>
#include <malloc.h>
#include <thread>

namespace ingot::test {
namespace {

using Cpu = Fixture;

template <typename Task>
void parallelFor(runtime::ThreadPool &pool, int32_t count, Task task) {
  pool.parallelFor([](void *closure, int32_t begin,
                      int32_t end) { (*static_cast<Task *>(closure))(begin, end); },
                   &task, count);
}

TEST_F(Cpu, DoesNotMistakeAModelForOneThatStayedLoaded) {
  ArtifactSpec doubling = sampleModel({"cpu"});
  doubling.blobs[ObjectBlob] = readFile(INGOT_STICKY_OBJECT);
  for (const int gain : {2, 1, 2, 1}) {
    Client client;
    ASSERT_OK(start(client, gain == 2 ? doubling : sampleModel({"cpu"})));
    closeModels();
    ASSERT_OK(client.run());
    EXPECT_EQ(client.sums, sumsAfter(gain));
  }
}

TEST_F(Cpu, LeavesNoDescriptorOpen) {
  const auto count = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = count();
  ASSERT_OK(tryToStart(sampleModel({"cpu"})));
  closeModels();
  EXPECT_EQ(count(), before);
}

/// The heap in use, and all that is mapped.
std::pair<size_t, size_t> memoryInUse() {
  const size_t pages = std::stoul(readFile("/proc/self/statm"));
  return {mallinfo2().uordblks, pages};
}

TEST_F(Cpu, AMillionRunsAndTenThousandOpensDoNotGrowMemory) {
  const std::string bytes = pack(twoShapedModel({"cpu"}));
  const auto use = [&](int opens, int runs) {
    for (int i = 0; i < opens; ++i) {
      // Now and then with every kind of thread.
      options.threads = i % 100 ? 1 : 2;
      const ingot::Model opened(bytes.data(), bytes.size());
      Client client;
      ASSERT_OK(client.open(opened.get(), options));
      for (int k = 0; k < runs; ++k)
        ASSERT_OK(client.run());
      if (options.threads > 1)
        ASSERT_OK(ingot_session_start(client.session, 0, nullptr, nullptr));
    }
  };
  use(200, 1);
  const auto [heap, pages] = memoryInUse();
  use(10'000, 100);
  // The smallest allocation, leaked in each open, would add 320,000 bytes.
  EXPECT_LE(memoryInUse().first, heap + 4096);
  EXPECT_LE(memoryInUse().second, pages + 64);
}

TEST_F(Cpu, RefusesCodeThatIsNotAModel) {
  ArtifactSpec artifact = sampleModel({"cpu"});
  artifact.blobs[ObjectBlob] = std::string(200, 'x');
  EXPECT_FAILS(tryToStart(artifact), INGOT_SYSTEM_ERROR, "cannot load the model's code");
  artifact.blobs[ObjectBlob] = readFile(INGOT_MOCK_OPENCL);
  EXPECT_FAILS(tryToStart(artifact), INGOT_BAD_DATA, "does not export ingot_entry");
}

TEST_F(Cpu, RefusesTooManyThreads) {
  options.threads = SIZE_MAX;
  EXPECT_FAILS(tryToStart(sampleModel({"cpu"})), INGOT_INVALID_ARGUMENT, "at most 1024 threads");
}

#ifdef __x86_64__
TEST_F(Cpu, FindsTheFeaturesThatTheCompilersLibraryFinds) {
#define EXPECT_FEATURE(name)                                                                       \
  EXPECT_EQ(runtime::hostHasFeature(name), __builtin_cpu_supports(name) != 0) << name
  EXPECT_FEATURE("avx2");
  EXPECT_FEATURE("fma");
  EXPECT_FEATURE("bmi2");
  EXPECT_FEATURE("avx512f");
  EXPECT_FEATURE("avx512bw");
  EXPECT_FEATURE("avx512dq");
  EXPECT_FEATURE("avx512vl");
  EXPECT_FEATURE("avx512vnni");
  EXPECT_FEATURE("avx512bf16");
}
#endif

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const size_t threads : {2, 3, 8}) {
    runtime::ThreadPool pool;
    ASSERT_OK(pool.start(threads));
    for (int32_t round = 0; round < 5000; ++round) {
      std::vector<int> visits(size_t(round % 71));
      parallelFor(pool, int32_t(visits.size()), [&](int32_t begin, int32_t end) {
        for (int32_t i = begin; i < end; ++i)
          ++visits[size_t(i)];
      });
      ASSERT_THAT(visits, testing::Each(1));
    }
  }
}

TEST(ThreadPool, CutsTheLargestRangeAndNestedOnes) {
  runtime::ThreadPool pool;
  ASSERT_OK(pool.start(3));
  std::atomic<int64_t> total = 0;
  parallelFor(pool, INT32_MAX, [&](int32_t begin, int32_t end) {
    parallelFor(pool, end - begin, [&](int32_t from, int32_t to) { total += to - from; });
  });
  EXPECT_EQ(total, INT32_MAX);
}

TEST(ThreadPool, WakesItsWorkersInTheCallersFloatMode) {
  runtime::ThreadPool pool;
  ASSERT_OK(pool.start(3));
  for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::fesetround(mode);
    // No task ends until all three have begun, so each is on a thread of its own.
    std::latch begun(3);
    parallelFor(pool, 3, [&](int32_t, int32_t) {
      begun.arrive_and_wait();
      volatile float tiny = 1e-20F;
      EXPECT_EQ(1 + tiny > 1, mode == FE_UPWARD);
    });
  }
}

} // namespace
} // namespace ingot::test
