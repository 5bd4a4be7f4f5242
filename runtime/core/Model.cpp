#include "core/Model.h"

#include "core/SavedState.h"

namespace ingot::runtime {

Status Model::TensorList::describe(const Tensors &tensors) {
  INGOT_TRY(allocate(tensors.size()));
  INGOT_TRY(formulas.allocate(tensors.size()));
  for (uint32_t i = 0; i < tensors.size(); ++i) {
    const format::Tensor &tensor = *tensors[i];
    ingot_tensor_info &info = items[i];
    info.name = tensor.name()->c_str();
    info.type = ingot_type(tensor.type());
    info.rank = tensor.shape()->size();
    info.shape = info.rank ? tensor.shape()->data() : nullptr;
    info.bytes = info.greatest_bytes = size_t(std::max<ptrdiff_t>(tensorBytes(tensor), 0));
    info.scale = tensor.scale();
    info.zero_point = tensor.zero_point();
    info.operators = textOrEmpty(tensor.operators());
    info.length = textOrEmpty(tensor.length());
    if (!tensor.formulas())
      continue;
    INGOT_TRY(formulas[i].allocate(info.rank));
    std::transform(tensor.formulas()->begin(), tensor.formulas()->end(), formulas[i].begin(),
                   textOrEmpty);
    info.formulas = formulas[i].data();
    info.least_shape = tensor.least_shape()->data();
    info.greatest_shape = tensor.greatest_shape()->data();
    info.greatest_bytes = size_t(tensorBytes(info.type, {info.greatest_shape, info.rank}));
  }
  return INGOT_OK;
}

Model::~Model() {
  while (std::unique_ptr<SharedResource> resource = std::move(resources)) {
    resources = std::move(resource->next);
    // What is on a device is the parent process's to free.
    if (resource->device && resource->generation != processGeneration)
      std::ignore = resource.release();
  }
}

Status Model::openFile(const char *path) {
  INGOT_TRY(file.open(path));
  if (const Status status = openMemory(file.bytes()))
    return fail(status, "%s: %s", path, ingot_last_error());
  return INGOT_OK;
}

Status Model::openMemory(Bytes bytes) {
  contents = bytes;
  if (reinterpret_cast<uintptr_t>(bytes.data()) % INGOT_ALIGNMENT) {
    INGOT_TRY(alignedCopy.allocate(bytes.size()));
    copyBytes(alignedCopy.data(), bytes.data(), bytes.size());
    contents = alignedCopy;
  }
  INGOT_TRY(verifyArtifact(contents));
  return describe();
}

void Model::release() {
  if (--references == 0)
    delete this;
}

Bytes Model::blob(uint32_t index) const {
  const format::Blob &blob = *artifact().blobs()->Get(index);
  return contents.subspan(blob.offset(), blob.size());
}

Status Model::describe() {
  const uint32_t count = artifact().variants()->size();
  INGOT_TRY(variants.allocate(count));
  INGOT_TRY(signatures.allocate(count));
  for (uint32_t i = 0; i < count; ++i)
    INGOT_TRY(describeVariant(i));
  INGOT_TRY(state.describe(*artifact().state()));
  description = {.producer = textOrEmpty(artifact().producer()),
                 .format_version = artifact().format_version(),
                 .variant_count = count,
                 .variants = variants.pointers.data(),
                 .state_count = state.items.size(),
                 .state = state.pointers.data(),
                 .state_bytes = size_t(stateBytesOf(artifact())),
                 .saved_state_bytes = savedStateBytes(size_t(stateBytesOf(artifact())))};
  return INGOT_OK;
}

Status Model::describeVariant(uint32_t index) {
  const format::Variant &variant = *artifact().variants()->Get(index);
  auto &[inputs, outputs] = signatures[index];
  INGOT_TRY(inputs.describe(*variant.inputs()));
  INGOT_TRY(outputs.describe(*variant.outputs()));
  const format::OpenClCode *openCl = variant.code_as_OpenClCode();
  const size_t own = countOwnOutputs(variant);
  variants.items[index] = {.target = variant.target()->c_str(),
                           .cpu = textOrEmpty(variant.cpu()),
                           .input_count = inputs.items.size(),
                           .inputs = inputs.pointers.data(),
                           .output_count = own,
                           .outputs = outputs.pointers.data(),
                           .weight_bytes = blob(variant.weights()).size(),
                           .arena_bytes = size_t(variant.arena_bytes()),
                           .launches = openCl ? countLaunches(*openCl->plan()) : 0,
                           .tap_count = outputs.items.size() - own,
                           .taps = outputs.pointers.data() + own,
                           .is_open = sizesOf(variant) != nullptr,
                           .entry = textOrEmpty(variant.entry())};
  return INGOT_OK;
}

const SharedResource *Model::findResource(const void *source, const void *device) const {
  const SharedResource *resource = resources.get();
  while (resource && (resource->source != source || resource->device != device))
    resource = resource->next.get();
  return resource;
}

void Model::addResource(std::unique_ptr<SharedResource> resource, const void *source,
                        const void *device) {
  resource->source = source;
  resource->device = device;
  resource->next = std::move(resources);
  resources = std::move(resource);
}

} // namespace ingot::runtime
