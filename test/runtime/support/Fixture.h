#pragma once

#include "MockOpenCl.h"
#include "Sample.h"
#include "ingot/runtime.hpp"

#include <array>
#include <gmock/gmock.h>

#define ASSERT_OK(call) ASSERT_EQ(call, INGOT_OK) << ingot_last_error()
#define EXPECT_OK(call) EXPECT_EQ(call, INGOT_OK) << ingot_last_error()
#define EXPECT_FAILS(call, status, text)                                                           \
  do {                                                                                             \
    EXPECT_EQ(call, status);                                                                       \
    EXPECT_THAT(ingot_last_error(), testing::HasSubstr(text));                                     \
  } while (false)

namespace ingot::test {

using Values = std::array<float, 6>;

/// The sample model's sums after `runs` runs with x = 1.
inline Values sumsAfter(int runs) {
  Values sums;
  for (int i = 0; i < 6; ++i)
    sums[size_t(i)] = float(100 + runs * (i + 1));
  return sums;
}

/// A session of the sample model, and its buffers.
struct Client {
  Client() = default;
  Client(const Client &) = delete;
  ~Client() { ingot_session_close(session); }

  ingot_status open(ingot_model *model, const ingot_session_options &options);
  ingot_status run() const { return ingot_session_run(session); }
  /// Picks the second shape of `twoShapedModel`.
  ingot_status flatten() const;
  const ingot_session_info &info() const { return *ingot_session_get_info(session); }

  ingot_session *session = nullptr;
  Values x = {1, 1, 1, 1, 1, 1}, sums = {};
  int32_t index = 0;
  float picked = 0;
};

/// Gives each test a folder, which also holds its program cache. Closes the models that it opens,
/// and fails it if the runtime then still holds any memory.
class Fixture : public testing::Test {
protected:
  Fixture();
  ~Fixture() override;

  /// Opens an artifact as `model`.
  ingot_status openBytes(const std::string &bytes);
  ingot_status open(const ArtifactSpec &artifact) { return openBytes(pack(artifact)); }

  /// Opens an artifact as `model`, and a session of it.
  ingot_status start(Client &client, const ArtifactSpec &artifact);
  ingot_status tryToStart(const ArtifactSpec &artifact);

  void closeModels();

  /// Sends this test's OpenCL calls through a fresh mock.
  MockOpenCl &useMock();

  std::filesystem::path folder, cache;
  ingot_session_options options = ingot_session_default_options();
  ingot_model *model = nullptr;

private:
  std::vector<ingot_model *> models;
};

} // namespace ingot::test
