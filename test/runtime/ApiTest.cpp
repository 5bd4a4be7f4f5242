// Arguments, options, and the choice between variants.
#include "support/Fixture.h"

namespace ingot::test {
namespace {

using Api = Fixture;

TEST_F(Api, RefusesNullPointers) {
  ingot_session *session = nullptr;
  char byte = 0;
  for (const ingot_status status :
       {ingot_model_open_file(nullptr, &model), ingot_model_open_file("", nullptr),
        ingot_model_open_memory(nullptr, 1, &model), ingot_model_open_memory(&byte, 1, nullptr),
        ingot_session_open(nullptr, nullptr, &session), ingot_session_open(model, nullptr, nullptr),
        ingot_session_bind_input(nullptr, 0, &byte, 1),
        ingot_session_bind_output(nullptr, 0, &byte, 1), ingot_session_run_with_flags(nullptr, 0),
        ingot_session_reset(nullptr), ingot_session_save_state(nullptr, &byte, 1),
        ingot_session_restore_state(nullptr, &byte, 1), ingot_session_set_steps(nullptr, 1),
        ingot_session_set_input_shapes(nullptr, nullptr, 0),
        ingot_session_bind_opencl_input(nullptr, 0, nullptr),
        ingot_session_bind_opencl_output(nullptr, 0, nullptr),
        ingot_session_start(nullptr, 0, nullptr, nullptr), ingot_session_wait(nullptr),
        ingot_list_devices(nullptr, nullptr, nullptr)})
    EXPECT_EQ(status, INGOT_INVALID_ARGUMENT);
  EXPECT_FAILS(ingot_session_run(nullptr), INGOT_INVALID_ARGUMENT,
               "ingot_session_run: session is null");
  EXPECT_EQ(ingot_model_get_info(nullptr), nullptr);
  EXPECT_EQ(ingot_session_get_info(nullptr), nullptr);
}

TEST_F(Api, TakesNewerOptionsOnlyIfTheyAreUnset) {
  ASSERT_OK(open(sampleModel({"cpu"})));
  struct {
    ingot_session_options known;
    size_t added;
  } newer = {options, 1};
  newer.known.struct_size = sizeof newer;
  Client client;
  EXPECT_FAILS(client.open(model, newer.known), INGOT_UNSUPPORTED, "newer runtime");
  EXPECT_FAILS(client.open(model, {}), INGOT_INVALID_ARGUMENT, "ingot_session_default_options");
  newer.added = 0;
  ASSERT_OK(client.open(model, newer.known));
  EXPECT_FAILS(ingot_session_run_with_flags(client.session, 4), INGOT_UNSUPPORTED, "flags 0x4");
}

TEST_F(Api, SaysWhyItPassedOverEachVariant) {
  ArtifactSpec artifact = sampleModel({"cpu", "cpu", "cpu", "cpu", "opencl", "cpu"});
  artifact.variants[0].features = {"avx9000", "warp"};
  artifact.variants[1].architecture = "vax";
  artifact.variants[2].abiVersion = 3;
  artifact.variants[3].kind = format::Code(9);
  // Loading this as code would give another reason.
  for (size_t i = 0; i < 4; ++i)
    artifact.variants[i].code = SourceBlob;
  const std::string absent = folder / "absent.so";
  options.opencl_library = absent.c_str();

  Client client;
  ASSERT_OK(start(client, artifact));
  ASSERT_EQ(client.info().variant_index, 5U);
  using testing::HasSubstr;
  const char *const *reasons = client.info().skip_reasons;
  EXPECT_THAT(std::vector<std::string>(reasons, reasons + 5),
              testing::ElementsAre("this CPU lacks avx9000 warp", HasSubstr("for vax"),
                                   HasSubstr("ABI version 3"), HasSubstr("newer runtime"),
                                   HasSubstr("absent.so")));
  ASSERT_OK(client.run());
  EXPECT_EQ(client.sums, sumsAfter(1));

  artifact.variants.pop_back();
  EXPECT_FAILS(tryToStart(artifact), INGOT_UNSUPPORTED, "baseline: this CPU lacks avx9000");
  EXPECT_THAT(ingot_last_error(), HasSubstr("opencl: cannot load OpenCL"));
}

TEST_F(Api, UsesTheVariantAskedFor) {
  for (const char *name : {"cpu", "baseline"}) {
    options.variant = name;
    Client client;
    ASSERT_OK(start(client, sampleModel({"opencl", "cpu"})));
    EXPECT_EQ(client.info().variant_index, 1U);
  }
  options.variant = "opencl";
  EXPECT_FAILS(tryToStart(sampleModel({"cpu"})), INGOT_UNSUPPORTED, "only 'opencl'");
}

TEST_F(Api, PassesOverAllTheShapesOfATargetTogether) {
  ArtifactSpec artifact = twoShapedModel({"cpu", "opencl"});
  artifact.variants[2].features = {"warp"};
  Client client;
  ASSERT_OK(start(client, artifact));
  const char *const *reasons = client.info().skip_reasons;
  const auto lacks = testing::StrEq("this CPU lacks warp");
  EXPECT_THAT(std::vector(reasons, reasons + 4),
              testing::ElementsAre(lacks, nullptr, lacks, nullptr));
  ASSERT_EQ(client.info().open_count, 2U);
  EXPECT_EQ(client.info().open_variants[1], client.info().model->variants[3]);
}

TEST_F(Api, TheCppHeaderOwnsChecksAndThrows) {
  const std::string bytes = pack(twoShapedModel({"cpu"}));
  ingot::Session session{ingot::Model(bytes.data(), bytes.size())};
  const Values x = {1, 1, 1, 1, 1, 1};
  Values sums;
  int32_t index[1] = {2};
  std::vector<float> picked(1);
  const auto throws = [](const char *text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
  };
  EXPECT_THAT([&] { session.bindInput(1, picked); }, throws("'index' takes int32 elements"));
  EXPECT_THAT([&] { session.bindInput(0, picked); }, throws("takes 24 bytes, not 4"));
  EXPECT_THAT([&] { session.inputIndex("y"); }, throws("no input 'y'"));
  EXPECT_THAT([&] { ingot::Model(folder / "absent"); }, throws("cannot open"));
  session.bindInput(session.inputIndex("x"), x);
  session.bindInput(1, index);
  session.bindOutput(0, sums);
  session.bindOutput(session.outputIndex("picked"), picked);
  const std::vector<uint8_t> saved = session.saveState();
  session.run();
  EXPECT_EQ(sums, sumsAfter(1));
  session.restoreState(saved);
  session.setInputShapes({{6}, {}});
  session.start();
  session.wait();
  EXPECT_EQ(sums, sumsAfter(2));
  EXPECT_EQ(picked[0], 6);
}

} // namespace
} // namespace ingot::test
