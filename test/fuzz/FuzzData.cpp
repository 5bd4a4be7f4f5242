// Fuzzes the readers of artifacts, saved state, parameters, .npy and .npz files.
#include "Fuzz.h"
#include "codegen/support/parameters.h"
#include "core/Checksum.h"
#include "ingot/runtime.hpp"
#include "test/runtime/support/Sample.h"
#include "tools/ingot-run/Error.h"
#include "tools/ingot-run/FileKinds.h"
#include "tools/ingot-run/Npy.h"

#include <cstring>

namespace ingot::fuzz {
namespace {

/// With a right checksum, or nothing behind that would be reached.
std::string sealed(std::string_view bytes) {
  std::string file(bytes);
  if (file.size() >= runtime::checksumBytes)
    test::reseal(file);
  return file;
}

/// Reads all that a description points to.
uint64_t visit(Session::Tensors tensors) {
  uint64_t sum = 0;
  for (const ingot_tensor_info *tensor : tensors) {
    sum += std::strlen(tensor->name) + std::strlen(tensor->operators) +
           std::strlen(ingot_type_name(tensor->type));
    for (const int64_t extent : Span(tensor->shape, tensor->rank))
      sum ^= uint64_t(extent);
  }
  return sum;
}

void readArtifact(std::string_view bytes) {
  const std::string file = sealed(bytes);
  ingot_model *model = nullptr;
  if (ingot_model_open_memory(file.data(), file.size(), &model) != INGOT_OK)
    return;
  const ingot_model_info &info = *ingot_model_get_info(model);
  [[maybe_unused]] volatile uint64_t sink = visit({info.state, info.state_count});
  for (const ingot_variant_info *variant : Span(info.variants, info.variant_count))
    sink = visit({variant->inputs, variant->input_count}) ^
           visit({variant->outputs, variant->output_count}) ^
           visit({variant->taps, variant->tap_count});
  // This sorts the variants by shape and loads no code: no name in a file is so long.
  const std::string absent(file.size(), '?');
  SessionOptions options;
  options.variant = absent.c_str();
  ingot_session *session = nullptr;
  if (ingot_session_open(model, &options, &session) != INGOT_UNSUPPORTED)
    std::abort();
  ingot_model_close(model);
}

void readState(std::string_view bytes) {
  static const std::string artifact = test::pack(test::sampleModel({"cpu"}));
  static Session session(Model(artifact.data(), artifact.size()));
  const std::string file = sealed(bytes);
  const std::vector<uint8_t> before = session.saveState(), given(file.begin(), file.end());
  const bool isTaken =
      ingot_session_restore_state(session.get(), file.data(), file.size()) == INGOT_OK;
  if (session.saveState() != (isTaken ? given : before))
    std::abort();
}

void readParameters(std::string_view bytes) {
  static constexpr std::array<int64_t, 2> shape{2, 3};
  static constexpr Parameters<ingot_array, 2> table{
      {{"bias", nullptr, 0, nullptr}, {"weights", nullptr, 2, shape.data()}}, 0};
  const std::vector<char> file(bytes.begin(), bytes.end());
  std::array<const void *, 2> values{};
  const char *name = nullptr;
  if (!table.find(nullptr, file.data(), file.size(), values.data(), name) &&
      static_cast<const char *>(values[1]) + 6 * sizeof(float) != file.data() + file.size())
    std::abort();
}

void checkRoundTrip(run::NamedArray array) {
  if (array.type == INGOT_BFLOAT16)
    array = run::convert(array, INGOT_FLOAT32);
  const run::NamedArray again =
      run::parseNpz(run::formatNpz({{"", array.type, array.shape, array.bytes}})).at(0);
  if (again.type != array.type || again.shape != array.shape || again.bytes != array.bytes)
    std::abort();
}

template <bool IsArchive>
void readArrays(std::string_view bytes) {
  run::explainContents(bytes, 1);
  std::vector<run::NamedArray> arrays;
  try {
    arrays = IsArchive ? run::parseNpz(std::string(bytes)) : std::vector{run::parseNpy("", bytes)};
  } catch (const run::InputError &) {
    return;
  }
  for (const run::NamedArray &array : arrays)
    checkRoundTrip(array);
}

} // namespace

std::map<std::string_view, Reader> readers() {
  return {{"artifact", {readArtifact, mutateInPlace}},
          {"state", {readState}},
          {"parameters", {readParameters}},
          {"npy", {readArrays<false>}},
          {"npz", {readArrays<true>}}};
}

} // namespace ingot::fuzz
