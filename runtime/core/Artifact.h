// Checks an artifact, so that the rest of the runtime can read it without a second thought.
#pragma once

#include "artifact_generated.h"
#include "core/Memory.h"

namespace ingot::runtime {

using Tensors = flatbuffers::Vector<flatbuffers::Offset<format::Tensor>>;
using Commands = flatbuffers::Vector<flatbuffers::Offset<format::Command>>;

/// Checks the checksum, the FlatBuffer, the format version, and every index and size.
[[nodiscard]] Status verifyArtifact(Bytes file);

/// The size of a tensor of a known type, or -1 if an extent is negative or the size overflows.
ptrdiff_t tensorBytes(ingot_type type, std::span<const int64_t> shape);
ptrdiff_t tensorBytes(const format::Tensor &tensor);

bool hasCaches(const format::Artifact &artifact);
uint64_t stateBytesOf(const format::Artifact &artifact);

/// The state that holds the length of the caches with this dimension, or null. Without a name, it
/// is the first such state.
const format::Tensor *findLength(const format::Artifact &artifact, const char *dimension);

/// Null unless the variant has open extents.
const format::Sizes *sizesOf(const format::Variant &variant);

/// The kernels that one pass through `steps` enqueues.
uint64_t countLaunches(const Commands &commands);

/// How many of a variant's outputs are the model's own. The rest are taps.
uint32_t countOwnOutputs(const format::Variant &variant);

inline const char *textOrEmpty(const flatbuffers::String *text) {
  return text ? text->c_str() : "";
}

} // namespace ingot::runtime
