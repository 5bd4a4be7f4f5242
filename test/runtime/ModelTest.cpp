#include "core/Checksum.h"
#include "support/Fixture.h"

namespace ingot::test {
namespace {

class Model : public Fixture {
protected:
  ingot_status openChanged(const std::function<void(ArtifactSpec &)> &change) {
    ArtifactSpec artifact = sampleModel({"cpu", "opencl"});
    change(artifact);
    return open(artifact);
  }
};

#define EXPECT_REFUSED(change, status, text)                                                       \
  EXPECT_FAILS(openChanged([](ArtifactSpec &a) { change; }), status, text)

TEST_F(Model, DescribesItself) {
  ArtifactSpec artifact = sampleModel({"opencl", "cpu"});
  artifact.variants[1].inputs[0] = {"q", format::ElementType::Int16, {4, 5}, 0.25, -7};
  ASSERT_OK(open(artifact));
  const ingot_model_info &info = *ingot_model_get_info(model);
  EXPECT_STREQ(info.producer, "a test");
  ASSERT_EQ(info.state_count, 1U);
  EXPECT_STREQ(info.state[0]->name, "s");
  EXPECT_EQ(info.state_bytes, 24U);
  ASSERT_EQ(info.variant_count, 2U);
  EXPECT_EQ(info.variants[0]->launches, 8U);

  const ingot_variant_info &cpu = *info.variants[1];
  EXPECT_STREQ(cpu.cpu, "baseline");
  EXPECT_EQ(cpu.weight_bytes, 24U);
  EXPECT_EQ(cpu.arena_bytes, 24U);
  const ingot_tensor_info &input = *cpu.inputs[0];
  EXPECT_STREQ(ingot_type_name(input.type), "int16");
  EXPECT_THAT(std::vector(input.shape, input.shape + input.rank), testing::ElementsAre(4, 5));
  EXPECT_EQ(input.bytes, 40U);
  EXPECT_EQ(input.scale, 0.25F);
  EXPECT_EQ(input.zero_point, -7);
}

TEST_F(Model, OpensFromMemoryOfAnyAlignment) {
  const std::string file = pack(sampleModel({"cpu"}));
  for (size_t offset = 0; offset < INGOT_ALIGNMENT; ++offset) {
    const std::string padded = std::string(offset, ' ') + file;
    ASSERT_OK(ingot_model_open_memory(&padded[offset], file.size(), &model));
    Client client;
    ASSERT_OK(client.open(model, options));
    ingot_model_close(model);
    ASSERT_OK(client.run());
    EXPECT_EQ(client.sums, sumsAfter(1));
  }
}

TEST_F(Model, ChecksumIsXxh64) { EXPECT_EQ(runtime::hashBytes("", 0, 0), 0xef46db3751d8e999); }

TEST_F(Model, NamesWhatIsNotAnArtifact) {
  EXPECT_FAILS(ingot_model_open_file((folder / "absent").c_str(), &model), INGOT_SYSTEM_ERROR,
               "absent: No such file");
  EXPECT_FAILS(ingot_model_open_file(folder.c_str(), &model), INGOT_SYSTEM_ERROR, "regular file");
  EXPECT_FAILS(openBytes(""), INGOT_BAD_DATA, "model.ingot: not an Ingot artifact");
  EXPECT_FAILS(openBytes("....TFL3........"), INGOT_BAD_DATA, "not an Ingot artifact");
  EXPECT_EQ(model, nullptr);
}

TEST_F(Model, RefusesEveryTruncationAndEveryChangedByte) {
  std::string file = pack(sampleModel({"cpu", "opencl"}));
  for (size_t i = 0; i < file.size(); ++i) {
    ASSERT_EQ(ingot_model_open_memory(file.data(), i, &model), INGOT_BAD_DATA) << i;
    file[i] ^= 0x10;
    ASSERT_EQ(ingot_model_open_memory(file.data(), file.size(), &model), INGOT_BAD_DATA) << i;
    file[i] ^= 0x10;
  }
}

TEST_F(Model, RefusesOrDescribesAChangedTableWithARightChecksum) {
  ArtifactSpec artifact = sampleModel({"cpu", "opencl"});
  artifact.blobs[ObjectBlob].clear();
  const std::string original = pack(artifact);
  for (size_t i = 0; i < original.size() * 8; ++i) {
    std::string file = original;
    file[i / 8] = char(file[i / 8] ^ 1 << i % 8);
    reseal(file);
    const ingot_status status = ingot_model_open_memory(file.data(), file.size(), &model);
    if (status == INGOT_OK)
      ASSERT_LE(ingot_model_get_info(model)->variants[0]->weight_bytes, file.size()) << i;
    else
      ASSERT_THAT(status, testing::AnyOf(INGOT_BAD_DATA, INGOT_UNSUPPORTED)) << i;
    ingot_model_close(model);
  }
}

TEST_F(Model, RefusesWhatIsNewer) {
  EXPECT_REFUSED(a.formatVersion = 3, INGOT_UNSUPPORTED, "format version 3");
  EXPECT_REFUSED(a.state[0].type = format::ElementType(99), INGOT_UNSUPPORTED, "element type");
  EXPECT_REFUSED(a.variants[1].plan[0].arguments[0].first = format::Space(99), INGOT_UNSUPPORTED,
                 "kernel argument");
}

TEST_F(Model, ChecksEveryIndex) {
  EXPECT_REFUSED(a.initialState = 4, INGOT_BAD_DATA, "blob index");
  EXPECT_REFUSED(a.variants[0].weights = 4, INGOT_BAD_DATA, "blob index");
  EXPECT_REFUSED(a.variants[0].code = 4, INGOT_BAD_DATA, "blob index");
  EXPECT_REFUSED(a.variants[1].code = 4, INGOT_BAD_DATA, "blob index");
  EXPECT_REFUSED(a.variants[1].plan[0].arguments[1].second = 2, INGOT_BAD_DATA, "does not exist");
  EXPECT_REFUSED(a.variants[1].plan[1].body[0].body[0].arguments[2].second = 2, INGOT_BAD_DATA,
                 "does not exist");
}

TEST_F(Model, ChecksEverySize) {
  EXPECT_REFUSED(a.variants.clear(), INGOT_BAD_DATA, "no variants");
  EXPECT_REFUSED(a.variants[0].kind = format::Code::NONE, INGOT_BAD_DATA, "no code");
  EXPECT_REFUSED(a.firstBlob.emplace(64, UINT64_MAX - 32), INGOT_BAD_DATA, "outside the file");
  EXPECT_REFUSED(a.firstBlob.emplace(65, 4), INGOT_BAD_DATA, "misaligned");
  EXPECT_REFUSED(a.state[0].offset = 4, INGOT_BAD_DATA, "outside the state");
  EXPECT_REFUSED(a.variants[0].inputs[0].shape[0] = -1, INGOT_BAD_DATA, "shape");
  EXPECT_REFUSED(a.variants[0].outputs[0].shape[0] = INT64_MAX / 4, INGOT_BAD_DATA, "shape");
  EXPECT_REFUSED(a.variants[0].arenaBytes = UINT64_MAX, INGOT_BAD_DATA, "arena");
  EXPECT_REFUSED(a.variants[1].plan[0].groupSize = 0, INGOT_BAD_DATA, "empty work-groups");
  EXPECT_REFUSED(a.variants[1].plan[1].rounds = 1 << 30, INGOT_BAD_DATA, "too many iterations");
}

} // namespace
} // namespace ingot::test
