#pragma once

#include "core/Artifact.h"
#include "os/File.h"
#include "os/Thread.h"

#include <atomic>
#include <mutex>

namespace ingot::runtime {

/// Something that the first session to need it makes, and later ones reuse: loaded code, say.
class SharedResource {
public:
  virtual ~SharedResource() = default;

private:
  friend class Model;
  const void *source = nullptr;
  const void *device = nullptr;
  uint32_t generation = processGeneration;
  std::unique_ptr<SharedResource> next;
};

/// Descriptions in the form that the C API hands out: an array of pointers to growable structs.
template <typename Info>
struct InfoList {
  Array<Info> items;
  Array<const Info *> pointers;

  [[nodiscard]] Status allocate(size_t count) {
    INGOT_TRY(items.allocate(count));
    INGOT_TRY(pointers.allocate(count));
    for (size_t i = 0; i < count; ++i)
      pointers[i] = &items[i];
    return INGOT_OK;
  }
};

/// A verified artifact. It deletes itself when the caller and all its sessions have released it.
class Model {
public:
  ~Model();

  [[nodiscard]] Status openFile(const char *path);
  [[nodiscard]] Status openMemory(Bytes bytes);

  void retain() { ++references; }
  void release();

  const ingot_model_info &info() const { return description; }
  const format::Artifact &artifact() const { return *format::GetArtifact(contents.data()); }
  /// The table behind one of the descriptions in `info()`.
  const format::Variant &variant(const ingot_variant_info &info) const {
    return *artifact().variants()->Get(uint32_t(indexOf(info)));
  }
  size_t indexOf(const ingot_variant_info &info) const {
    return size_t(&info - variants.items.data());
  }
  Bytes blob(uint32_t index) const;
  Bytes initialState() const { return blob(artifact().initial_state()); }

  /// Finds the resource made from `source`, a part of the artifact, for `device`. If there is none,
  /// makes it with `T::open(arguments...)`.
  template <typename T, typename... Arguments>
  [[nodiscard]] Status share(const T *&result, const void *source, const void *device,
                             Arguments &&...arguments) {
    const std::lock_guard lock(resourceMutex);
    result = static_cast<const T *>(findResource(source, device));
    if (result)
      return INGOT_OK;
    std::unique_ptr<T> resource;
    INGOT_TRY(allocate(resource));
    INGOT_TRY(resource->open(std::forward<Arguments>(arguments)...));
    result = resource.get();
    addResource(std::move(resource), source, device);
    return INGOT_OK;
  }

private:
  struct TensorList : InfoList<ingot_tensor_info> {
    Array<Array<const char *>> formulas;

    Status describe(const Tensors &tensors);
  };

  struct Signature {
    TensorList inputs, outputs;
  };

  Status describe();
  Status describeVariant(uint32_t index);
  const SharedResource *findResource(const void *source, const void *device) const;
  void addResource(std::unique_ptr<SharedResource> resource, const void *source,
                   const void *device);

  std::atomic<size_t> references = 1;
  FileCopy file;
  Array<uint8_t> alignedCopy;
  Bytes contents;

  ingot_model_info description{};
  TensorList state;
  InfoList<ingot_variant_info> variants;
  Array<Signature> signatures;

  Mutex resourceMutex;
  std::unique_ptr<SharedResource> resources;
};

} // namespace ingot::runtime
