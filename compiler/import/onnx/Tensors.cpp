#include "compiler/import/onnx/Tensors.h"

#include "dialect/ingot/IngotOps.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <onnx.pb.h>

namespace ingot::onnx {
namespace {

FailureOr<StringRef> externalBytes(const schema::Tensor &tensor, uint64_t size, DataFiles &files,
                                   Location loc) {
  llvm::StringMap<StringRef> settings{{"offset", "0"}};
  for (const auto &setting : tensor.external())
    settings[setting.key()] = setting.value();
  FailureOr<StringRef> file = files.open(settings["location"], loc);
  if (failed(file))
    return failure();
  uint64_t offset = 0;
  if (settings["offset"].getAsInteger(10, offset) || offset > file->size() ||
      (settings.contains("length") && settings["length"].getAsInteger(10, size)) ||
      size > file->size() - offset)
    return emitError(loc) << "tensor '" << tensor.name() << "' lies beyond the end of '"
                          << settings["location"] << "'";
  return file->substr(offset, size);
}

template <typename T>
StringRef bytesOf(const google::protobuf::RepeatedField<T> &field) {
  return {reinterpret_cast<const char *>(field.data()), field.size() * sizeof(T)};
}

/// The bytes of a tensor that is stored in the model. They may be put together in `scratch`.
StringRef storedBytes(const schema::Tensor &tensor, const Format &format, std::string &scratch) {
  if (!tensor.raw().empty())
    return tensor.raw();
  if (format.bits >= 32 && format.kind == Format::Unsigned) {
    for (const uint64_t &number : tensor.naturals())
      scratch.append(reinterpret_cast<const char *>(&number), format.bits / 8);
    return scratch;
  }
  if (format.bits == 64)
    return format.kind == Format::Float ? bytesOf(tensor.doubles()) : bytesOf(tensor.longs());
  if (format.bits == 32 && format.kind == Format::Float)
    return bytesOf(tensor.floats());
  for (const int32_t &word : tensor.words())
    scratch.append(reinterpret_cast<const char *>(&word), std::max(format.bits / 8, 1U));
  return scratch;
}

template <typename T>
ElementsAttr tabulate(RankedTensorType type, function_ref<T(int64_t)> element) {
  std::vector<T> values(type.getNumElements());
  for (auto [i, value] : llvm::enumerate(values))
    value = element(i);
  return makeElements(type, {reinterpret_cast<char *>(values.data()), values.size() * sizeof(T)});
}

ElementsAttr decode(StringRef bytes, const Format &format, RankedTensorType type) {
  if (format.kind == Format::Bool)
    return tabulate<uint8_t>(type, [&](int64_t i) { return bytes[i] != 0; });
  if (format.bits == type.getElementTypeBitWidth())
    return makeElements(type, {bytes.data(), bytes.size()});
  auto field = [&](int64_t i) {
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + i * format.bits / 8, std::max(format.bits / 8, 1U));
    return (word >> (i * format.bits % 8)) & llvm::maxUIntN(format.bits);
  };
  if (format.kind == Format::Float && format.bits == 16)
    return tabulate<uint32_t>(type, [&](int64_t i) { return field(i) << 16; });
  if (format.kind == Format::Float) {
    auto values = llvm::map_to_vector(llvm::seq(1U << format.bits), [&](unsigned bits) {
      APFloat value(format.semantics(), APInt(format.bits, bits));
      bool isInexact = false;
      value.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven, &isInexact);
      return value.convertToFloat();
    });
    return tabulate<float>(type, [&](int64_t i) { return values[field(i)]; });
  }
  if (format.bits > 8)
    return format.bits == 16 ? tabulate<int32_t>(type, field) : tabulate<int64_t>(type, field);
  return tabulate<int8_t>(type, [&](int64_t i) -> int64_t {
    return format.kind == Format::Signed ? llvm::SignExtend64(field(i), format.bits) : field(i);
  });
}

} // namespace

FailureOr<StringRef> DataFiles::open(StringRef location, Location loc) {
  namespace fs = llvm::sys::fs;
  namespace path = llvm::sys::path;
  if (auto found = files.find(location); found != files.end())
    return found->second->getBuffer();
  auto error = [&] { return emitError(loc) << "the external data '" << location << "' "; };
  // Links are followed from the model too, since download caches link both into one store.
  auto resolvedFolder = [](const Twine &file) {
    SmallString<128> resolved;
    return fs::real_path(file, resolved) ? std::string() : path::parent_path(resolved).str() + "/";
  };
  SmallString<128> named(path::parent_path(model)), folder;
  if (std::error_code failure = fs::real_path(named.empty() ? "." : named.str(), folder))
    return error() << "cannot be read: " << failure.message();
  path::append(named, location);
  if (path::is_absolute(location) || llvm::is_contained(llvm::split(location, '/'), ".."))
    return error() << "is outside the model's folder";
  if (!fs::is_regular_file(named))
    return error() << "is missing: it belongs beside the model, as '" << named << "'";
  std::string home = resolvedFolder(named);
  if (!StringRef(home).starts_with(folder.str().rtrim('/').str() + "/") &&
      home != resolvedFolder(model))
    return error() << "is a link to a file outside the model's folder";
  auto file =
      llvm::MemoryBuffer::getFile(named, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return error() << "cannot be read: " << file.getError().message();
  if (read && !llvm::is_contained(*read, named.str()))
    read->emplace_back(named);
  return (files[location] = std::move(*file))->getBuffer();
}

Value makeConstant(StringRef bytes, const Format &format, ShapeRef shape,
                   ImplicitLocOpBuilder &builder) {
  auto type = tensorType(shape, format.carrier(builder.getContext()));
  return ConstantOp::create(builder, type,
                            decode(bytes, format, type.clone(storageType(type.getElementType()))));
}

Value makeConstant(const schema::Tensor &tensor, DataFiles &files, ImplicitLocOpBuilder &builder) {
  auto error = [&] { return builder.emitError("tensor '") << tensor.name() << "' "; };
  const Format *format = Format::withCode(tensor.type());
  if (!format || !format->isNumeric()) {
    error() << "holds " << typeName(tensor.type()) << ", which Ingot does not support";
    return {};
  }
  Shape shape(tensor.shape().begin(), tensor.shape().end());
  if (failed(verifyLimits(shape, error)))
    return {};
  uint64_t size = ceilDiv(product(shape) * format->bits, 8);
  std::string scratch;
  FailureOr<StringRef> bytes = tensor.is_external()
                                   ? externalBytes(tensor, size, files, builder.getLoc())
                                   : storedBytes(tensor, *format, scratch);
  if (failed(bytes))
    return {};
  if (bytes->size() != size) {
    error() << "has " << bytes->size() << " bytes, but its shape " << describe(shape) << " needs "
            << size;
    return {};
  }
  return makeConstant(*bytes, *format, shape, builder);
}

Value makeConstant(const schema::SparseTensor &tensor, DataFiles &files,
                   ImplicitLocOpBuilder &builder) {
  auto error = [&] { return builder.emitError("tensor '") << tensor.values().name() << "' "; };
  Shape shape(tensor.shape().begin(), tensor.shape().end());
  Value values = makeConstant(tensor.values(), files, builder);
  Value indices = values ? makeConstant(tensor.indices(), files, builder) : Value();
  if (!indices || failed(verifyLimits(shape, error)))
    return {};
  int64_t count = product(shapeOf(values)), width = byteWidth(storageOf(values));
  Shape extents = rankOf(indices) == 1 ? Shape{product(shape)} : shape;
  if (!elementOf(indices).isInteger(64) || product(shapeOf(indices)) != count * std::ssize(extents))
    return error() << "needs int64 indices for each of its values", Value();
  // A few bytes of a file could otherwise ask for all the memory there is.
  if (product(shape) * width > (1 << 28))
    return error() << "is sparse, and would take more than 256 MiB: store it dense", Value();
  ElementBytes stored(values.getDefiningOp<ConstantOp>().getValue());
  ElementBytes places(indices.getDefiningOp<ConstantOp>().getValue());
  std::vector<char> dense(product(shape) * width);
  for (int64_t i = 0, next = 0; i < count; ++i) {
    int64_t place = 0;
    for (int64_t extent : extents) {
      auto index = places.at<int64_t>(next++);
      if (index < 0 || index >= extent)
        return error() << "has the index " << index << ", outside " << describe(shape), Value();
      place = place * extent + index;
    }
    llvm::copy(stored.bytes().slice(i * width, width), dense.begin() + place * width);
  }
  return ConstantOp::create(builder, tensorType(shape, elementOf(values)),
                            makeElements(tensorType(shape, storageOf(values)), dense));
}

} // namespace ingot::onnx
