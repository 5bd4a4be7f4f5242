// The runtime for C++17: handles that own, checked types, and failures as ingot::Error.
//
// It is a thin layer over runtime.h, which documents each call, and which a program without
// exceptions uses instead.
#ifndef INGOT_RUNTIME_HPP
#define INGOT_RUNTIME_HPP

#include "runtime.h"

#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ingot {

class Error : public std::runtime_error {
public:
  Error(ingot_status status, const std::string &message) : runtime_error(message), code(status) {}
  ingot_status status() const noexcept { return code; }

private:
  ingot_status code;
};

/// Throws the calling thread's last error, unless `status` is INGOT_OK.
inline void check(ingot_status status) {
  if (status != INGOT_OK)
    throw Error(status, ingot_last_error());
}

/// Elements that the runtime owns.
template <typename T>
class Span {
public:
  Span(const T *data, size_t size) : first(data), count(size) {}

  const T *begin() const { return first; }
  const T *end() const { return first + count; }
  const T *data() const { return first; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  const T &operator[](size_t index) const { return first[index]; }

private:
  const T *first;
  size_t count;
};

/// The defaults, to be changed field by field.
struct SessionOptions : ingot_session_options {
  SessionOptions() : ingot_session_options(ingot_session_default_options()) {}
};

class Model {
public:
  explicit Model(const std::string &path) {
    ingot_model *opened = nullptr;
    check(ingot_model_open_file(path.c_str(), &opened));
    handle.reset(opened);
  }

  /// The bytes must outlive the model and its sessions.
  Model(const void *data, size_t size) {
    ingot_model *opened = nullptr;
    check(ingot_model_open_memory(data, size, &opened));
    handle.reset(opened);
  }

  ingot_model *get() const { return handle.get(); }
  const ingot_model_info &info() const { return *ingot_model_get_info(get()); }
  Span<const ingot_variant_info *> variants() const {
    return {info().variants, info().variant_count};
  }

private:
  std::unique_ptr<ingot_model, void (*)(ingot_model *)> handle{nullptr, ingot_model_close};
};

class Session {
public:
  using Tensors = Span<const ingot_tensor_info *>;

  /// The session keeps the model alive.
  explicit Session(const Model &model, const ingot_session_options &options = SessionOptions()) {
    ingot_session *opened = nullptr;
    check(ingot_session_open(model.get(), &options, &opened));
    handle.reset(opened);
  }

  ingot_session *get() const { return handle.get(); }
  const ingot_session_info &info() const { return *ingot_session_get_info(get()); }

  /// These describe the variant that the next run uses.
  Tensors inputs() const { return {info().variant->inputs, info().variant->input_count}; }
  Tensors outputs() const { return {info().variant->outputs, info().variant->output_count}; }
  Tensors taps() const { return {info().variant->taps, info().variant->tap_count}; }
  size_t inputIndex(std::string_view name) const { return find(inputs(), name, "input"); }
  size_t outputIndex(std::string_view name) const { return find(outputs(), name, "output"); }

  void setInputShapes(const std::vector<std::vector<int64_t>> &shapes) {
    std::vector<ingot_shape> views;
    for (const std::vector<int64_t> &shape : shapes)
      views.push_back({shape.size(), shape.data()});
    check(ingot_session_set_input_shapes(get(), views.data(), views.size()));
  }

  void selectEntry(const std::string &name) {
    check(ingot_session_select_entry(get(), name.c_str()));
  }
  void setSteps(size_t steps) { check(ingot_session_set_steps(get(), steps)); }

  /// Binds bytes, of any type.
  void bindInput(size_t index, const void *data, size_t bytes) {
    check(ingot_session_bind_input(get(), index, data, bytes));
  }
  void bindOutput(size_t index, void *data, size_t bytes) {
    check(ingot_session_bind_output(get(), index, data, bytes));
  }

  /// Binds an array, a std::vector or the like, whose elements must have the tensor's type. It is
  /// not copied, so it must stay where it is.
  template <typename Range, typename = decltype(std::data(std::declval<Range &>()))>
  void bindInput(size_t index, Range &range) {
    bindInput(index, std::data(range), bytesOf(range, inputs(), index));
  }
  template <typename Range, typename = decltype(std::data(std::declval<Range &>()))>
  void bindOutput(size_t index, Range &range) {
    bindOutput(index, std::data(range), bytesOf(range, outputs(), index));
  }

  /// Binds a cl_mem.
  void bindInput(size_t index, _cl_mem *buffer) {
    check(ingot_session_bind_opencl_input(get(), index, buffer));
  }
  void bindOutput(size_t index, _cl_mem *buffer) {
    check(ingot_session_bind_opencl_output(get(), index, buffer));
  }

  void run() { check(ingot_session_run(get())); }
  void run(uint32_t flags) { check(ingot_session_run_with_flags(get(), flags)); }

  /// The elements that the last run gave an output, whether or not it was bound.
  template <typename T>
  Span<T> output(size_t index) {
    const void *data = nullptr;
    check(ingot_session_get_output(get(), index, &data));
    Span<T> elements(static_cast<const T *>(data),
                     outputs()[index]->bytes * info().steps / sizeof(T));
    bytesOf(elements, outputs(), index);
    return elements;
  }

  void start(ingot_done_fn done = nullptr, void *context = nullptr, uint32_t flags = 0) {
    check(ingot_session_start(get(), flags, done, context));
  }
  void wait() { check(ingot_session_wait(get())); }

  void reset() { check(ingot_session_reset(get())); }
  int64_t length(const char *dimension = nullptr) {
    int64_t rows = 0;
    check(ingot_session_get_length(get(), dimension, &rows));
    return rows;
  }
  void truncate(int64_t rows, const char *dimension = nullptr) {
    check(ingot_session_truncate(get(), dimension, rows));
  }
  void setSeed(uint64_t seed) { check(ingot_session_set_seed(get(), seed)); }

  void prepare(const std::vector<ingot_array> &arrays, void *memory) const {
    check(ingot_session_prepare(get(), arrays.data(), arrays.size(), memory));
  }
  void prepareFile(const void *data, size_t bytes, void *memory) const {
    check(ingot_session_prepare_file(get(), data, bytes, memory));
  }
  void setParameters(const void *memory) { check(ingot_session_set_parameters(get(), memory)); }
  const void *parameters() const { return ingot_session_get_parameters(get()); }

  std::vector<uint8_t> saveState() {
    std::vector<uint8_t> saved(info().model->saved_state_bytes);
    check(ingot_session_save_state(get(), saved.data(), saved.size()));
    return saved;
  }

  void restoreState(const std::vector<uint8_t> &saved) {
    check(ingot_session_restore_state(get(), saved.data(), saved.size()));
  }

private:
  static size_t find(Tensors tensors, std::string_view name, const std::string &role) {
    for (size_t i = 0; i < tensors.size(); ++i)
      if (name == tensors[i]->name)
        return i;
    throw Error(INGOT_INVALID_ARGUMENT, "there is no " + role + " '" + std::string(name) + "'");
  }

  /// C++17 has no 16-bit floats, and no array of bool in a vector, so unsigned integers stand for
  /// both.
  template <typename T>
  static bool holds(ingot_type type) {
    if (sizeof(T) != ingot_type_size(type))
      return false;
    if (type == INGOT_FLOAT32 || type == INGOT_FLOAT64)
      return std::is_floating_point_v<T>;
    if (type == INGOT_FLOAT16 || type == INGOT_BFLOAT16)
      return !std::is_same_v<T, int16_t>;
    const bool isSigned =
        type == INGOT_INT8 || type == INGOT_INT16 || type == INGOT_INT32 || type == INGOT_INT64;
    return std::is_integral_v<T> && std::is_signed_v<T> == isSigned;
  }

  template <typename Range>
  static size_t bytesOf(Range &range, Tensors tensors, size_t index) {
    using Element = std::decay_t<decltype(*std::data(range))>;
    if (index < tensors.size() && !holds<Element>(tensors[index]->type))
      throw Error(INGOT_INVALID_ARGUMENT, "'" + std::string(tensors[index]->name) + "' takes " +
                                              ingot_type_name(tensors[index]->type) + " elements");
    return std::size(range) * sizeof(Element);
  }

  std::unique_ptr<ingot_session, void (*)(ingot_session *)> handle{nullptr, ingot_session_close};
};

} // namespace ingot

#endif
