#include "core/Artifact.h"

#include "core/Checksum.h"
#include "core/SizeProgram.h"

#include <algorithm>

namespace ingot::runtime {
namespace {

constexpr uint32_t newestFormatVersion = 2;

Status malformed(const char *fault) {
  return fail(INGOT_BAD_DATA, "the artifact is malformed: %s", fault);
}

Status unknown(const char *feature) {
  return fail(INGOT_UNSUPPORTED, "the artifact needs a newer runtime: it has an unknown %s",
              feature);
}

bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return size <= limit && offset <= limit - size;
}

Status verifyBlobIndex(const format::Artifact &artifact, uint32_t index) {
  return index < artifact.blobs()->size() ? INGOT_OK : malformed("a blob index is out of range");
}

Status verifyBlobs(const format::Artifact &artifact, Bytes contents) {
  // The FlatBuffer verifier only checks the alignment of a vector's length.
  if (artifact.blobs()->size() && uintptr_t(artifact.blobs()->Data()) % alignof(format::Blob))
    return malformed("the list of blobs is misaligned");
  for (const format::Blob *blob : *artifact.blobs()) {
    if (!fits(blob->offset(), blob->size(), contents.size()))
      return malformed("a blob lies outside the file");
    if (blob->offset() % INGOT_ALIGNMENT)
      return malformed("a blob is misaligned");
  }
  return INGOT_OK;
}

Status verifyOpenShape(const format::Tensor &tensor) {
  const uint32_t rank = tensor.shape()->size();
  for (const auto *bounds : {tensor.least_shape(), tensor.greatest_shape()})
    if (!bounds || bounds->size() != rank || tensor.formulas()->size() != rank ||
        uintptr_t(bounds->Data()) % alignof(int64_t))
      return malformed("an open shape lacks its bounds");
  return INGOT_OK;
}

Status verifyTensors(const Tensors &tensors, bool mayBeOpen = false) {
  for (const format::Tensor *tensor : tensors) {
    if (tensor->type() > format::ElementType::MAX)
      return unknown("element type");
    if (tensor->shape()->size() && uintptr_t(tensor->shape()->Data()) % alignof(int64_t))
      return malformed("a shape is misaligned");
    if (tensor->formulas())
      INGOT_TRY(mayBeOpen ? verifyOpenShape(*tensor)
                          : malformed("a shape is open in a fixed model"));
    else if (tensorBytes(*tensor) < 0)
      return malformed("a shape is negative or too large");
  }
  return INGOT_OK;
}

Status verifyState(const format::Artifact &artifact) {
  INGOT_TRY(verifyBlobIndex(artifact, artifact.initial_state()));
  INGOT_TRY(verifyTensors(*artifact.state()));
  const bool isDense = hasCaches(artifact);
  const uint64_t size = artifact.blobs()->Get(artifact.initial_state())->size();
  uint64_t used = 0;
  for (const format::Tensor *tensor : *artifact.state()) {
    const auto bytes = uint64_t(tensorBytes(*tensor));
    if (!fits(tensor->offset(), bytes, isDense ? INT32_MAX : size) ||
        (isDense && !tensor->length() && (used += bytes) > size))
      return malformed("a state tensor lies outside the state");
    if (tensor->length() && (tensor->shape()->size() == 0 || tensor->shape()->Get(0) == 0 ||
                             !findLength(artifact, tensor->length()->c_str())))
      return malformed("a cache has no length");
  }
  return INGOT_OK;
}

bool isSlot(const format::Sizes *sizes, int32_t slot) {
  return slot >= 0 && sizes && uint32_t(slot) < sizes->slots();
}
bool isOptionalSlot(const format::Sizes *sizes, int32_t slot) {
  return slot == -1 || isSlot(sizes, slot);
}

Status verifySizes(const format::Variant &variant, const format::Sizes *sizes) {
  if (!sizes != !sizesOf(variant))
    return malformed("only some of a variant's code has open extents");
  if (!sizes)
    return INGOT_OK;
  uint64_t extents = 0;
  for (const Tensors *tensors : {variant.inputs(), variant.outputs()})
    for (const format::Tensor *tensor : *tensors)
      extents += tensor->shape()->size();
  bool hasEnded = false;
  for (const format::SizeStep *step : *sizes->steps()) {
    const auto op = SizeOp(step->op());
    if (op < SizeOp::Constant || op > SizeOp::Stage)
      return unknown("operation on sizes");
    const bool readsB = op != SizeOp::Constant && op < SizeOp::Measure;
    if (hasEnded || !(op >= SizeOp::Require ? isOptionalSlot : isSlot)(sizes, step->to()) ||
        (op != SizeOp::Constant && !isSlot(sizes, step->a())) ||
        (readsB && !isSlot(sizes, step->b())) ||
        (op == SizeOp::Require && uint32_t(step->b()) >= sizes->errors()->size()))
      return malformed("a step of the size program is out of range");
    hasEnded = op == SizeOp::Stage && step->b() != 0;
  }
  return hasEnded && extents <= sizes->slots() ? INGOT_OK
                                               : malformed("the size program is incomplete");
}

Status verifyLaunch(const format::Variant &variant, const format::Sizes *sizes,
                    const format::Launch &launch) {
  if (!isOptionalSlot(sizes, launch.groups_slot()))
    return malformed("a launch reads a size that does not exist");
  if (launch.group_size() == 0)
    return malformed("a launch has empty work-groups");
  for (const format::Argument *argument : *launch.arguments()) {
    const format::Space space = argument->space();
    if (space > format::Space::MAX)
      return unknown("kind of kernel argument");
    if ((space == format::Space::Input && argument->index() >= variant.inputs()->size()) ||
        (space == format::Space::Output && argument->index() >= variant.outputs()->size()) ||
        (space == format::Space::Sizes && !sizes))
      return malformed("a launch takes an input or output that does not exist");
  }
  return INGOT_OK;
}

/// `iterations` is how often one run passes through `commands`, which bounds the iteration.
Status verifyPlan(const format::Variant &variant, const format::Sizes *sizes,
                  const Commands &commands, uint64_t iterations, bool isInLoop) {
  if (iterations > INT32_MAX)
    return malformed("a loop has too many iterations");
  for (const format::Command *command : commands) {
    const format::Repeat *repeat = command->action_as_Repeat();
    if (const format::Launch *launch = command->action_as_Launch())
      INGOT_TRY(verifyLaunch(variant, sizes, *launch));
    else if (repeat && !sizes && repeat->condition() >= int64_t(variant.arena_bytes()))
      return malformed("a loop's condition lies outside the arena");
    else if (repeat && !(isOptionalSlot(sizes, repeat->count_slot()) &&
                         isOptionalSlot(sizes, repeat->condition_slot())))
      return malformed("a loop reads a size that does not exist");
    else if (repeat)
      INGOT_TRY(verifyPlan(variant, sizes, *repeat->body(), iterations * repeat->count(), true));
    else if (command->action_as_EndStage())
      INGOT_TRY(sizes && !isInLoop ? INGOT_OK : malformed("a stage ends where it cannot"));
    else if (command->action_type() > format::Action::MAX)
      return unknown("kind of command");
    else
      return malformed("a command has no action");
  }
  return INGOT_OK;
}

Status verifyOpenCl(const format::Artifact &artifact, const format::Variant &variant,
                    const format::OpenClCode &code) {
  for (uint32_t i = 0; code.others() && i < code.others()->size(); ++i)
    INGOT_TRY(verifyOpenCl(artifact, variant, *code.others()->Get(i)));
  INGOT_TRY(verifyBlobIndex(artifact, code.source()));
  INGOT_TRY(verifySizes(variant, code.sizes()));
  return verifyPlan(variant, code.sizes(), *code.plan(), 1, false);
}

Status verifyVariant(const format::Artifact &artifact, const format::Variant &variant) {
  INGOT_TRY(verifyTensors(*variant.inputs(), sizesOf(variant)));
  INGOT_TRY(verifyTensors(*variant.outputs(), sizesOf(variant)));
  INGOT_TRY(verifyBlobIndex(artifact, variant.weights()));
  if (variant.arena_bytes() > PTRDIFF_MAX)
    return malformed("an arena is too large");
  if (const format::NativeCode *code = variant.code_as_NativeCode()) {
    INGOT_TRY(verifySizes(variant, code->sizes()));
    return verifyBlobIndex(artifact, code->object());
  }
  if (const format::OpenClCode *code = variant.code_as_OpenClCode())
    return verifyOpenCl(artifact, variant, *code);
  // Sessions pass over code of an unknown kind: another variant may do.
  return variant.code_type() > format::Code::MAX ? INGOT_OK : malformed("a variant has no code");
}

const char *explainOtherFile(Bytes file) {
  const std::string_view text(reinterpret_cast<const char *>(file.data()), file.size());
  if (text.empty())
    return ": it is empty";
  if (text.starts_with("version https://git-lfs"))
    return " but a Git LFS pointer (git lfs pull fetches the file)";
  return " (ingot-compile makes one from a model)";
}

} // namespace

Status verifyArtifact(Bytes file) {
  if (file.size() < sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength ||
      !format::ArtifactBufferHasIdentifier(file.data()))
    return fail(INGOT_BAD_DATA, "not an Ingot artifact%s", explainOtherFile(file));
  if (!hasValidChecksum(file))
    return fail(INGOT_BAD_DATA, "the artifact is damaged or truncated: its checksum is wrong");

  // The blobs may take a file past the size of the largest FlatBuffer.
  const Bytes contents = file.first(file.size() - checksumBytes);
  flatbuffers::Verifier verifier(
      contents.data(), std::min<size_t>(contents.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!format::VerifyArtifactBuffer(verifier))
    return malformed("its FlatBuffer is invalid");

  const format::Artifact &artifact = *format::GetArtifact(file.data());
  if (artifact.format_version() > newestFormatVersion)
    return fail(INGOT_UNSUPPORTED,
                "the artifact needs a newer runtime: it has format version %u, and the newest "
                "known here is %u",
                artifact.format_version(), newestFormatVersion);
  if (artifact.format_version() == 0)
    return malformed("it has no format version");
  if (artifact.variants()->size() == 0)
    return malformed("it has no variants");
  INGOT_TRY(verifyBlobs(artifact, contents));
  INGOT_TRY(verifyState(artifact));
  for (const format::Variant *variant : *artifact.variants())
    INGOT_TRY(verifyVariant(artifact, *variant));
  return INGOT_OK;
}

ptrdiff_t tensorBytes(const format::Tensor &tensor) {
  const uint32_t rank = tensor.shape()->size();
  return tensorBytes(ingot_type(tensor.type()), {rank ? tensor.shape()->data() : nullptr, rank});
}

bool hasCaches(const format::Artifact &artifact) {
  return std::any_of(artifact.state()->begin(), artifact.state()->end(),
                     [](const format::Tensor *tensor) { return tensor->length(); });
}

uint64_t stateBytesOf(const format::Artifact &artifact) {
  uint64_t bytes = artifact.blobs()->Get(artifact.initial_state())->size();
  for (const format::Tensor *tensor : *artifact.state())
    bytes = std::max(bytes, tensor->offset() + uint64_t(tensorBytes(*tensor)));
  return bytes;
}

const format::Tensor *findLength(const format::Artifact &artifact, const char *dimension) {
  constexpr std::string_view prefix = "ingot.length.";
  for (const format::Tensor *tensor : *artifact.state())
    if (tensor->name()->string_view().starts_with(prefix) &&
        tensorBytes(*tensor) == sizeof(int64_t) &&
        (!dimension || strcmp(tensor->name()->c_str() + prefix.size(), dimension) == 0))
      return tensor;
  return nullptr;
}

const format::Sizes *sizesOf(const format::Variant &variant) {
  if (const format::NativeCode *code = variant.code_as_NativeCode())
    return code->sizes();
  return variant.code_as_OpenClCode() ? variant.code_as_OpenClCode()->sizes() : nullptr;
}

ptrdiff_t tensorBytes(ingot_type type, std::span<const int64_t> shape) {
  auto bytes = ptrdiff_t(ingot_type_size(type));
  for (const int64_t extent : shape)
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      return -1;
  return bytes;
}

uint32_t countOwnOutputs(const format::Variant &variant) {
  uint32_t count = variant.outputs()->size();
  while (count > 0 && variant.outputs()->Get(count - 1)->operators())
    --count;
  return count;
}

uint64_t countLaunches(const Commands &commands) {
  uint64_t count = 0;
  for (const format::Command *command : commands) {
    if (const format::Repeat *repeat = command->action_as_Repeat())
      count += repeat->count() * countLaunches(*repeat->body());
    else if (const format::Launch *launch = command->action_as_Launch())
      count += launch->groups() != 0 || launch->groups_slot() >= 0;
  }
  return count;
}

} // namespace ingot::runtime
