#include "compiler/import/tflite/Tensors.h"

#include "dialect/ingot/IngotOps.h"

namespace ingot::tflite {

using schema::TensorType;

std::optional<IntRange> packedRange(TensorType type) {
  switch (type) {
  case TensorType::INT2:
    return IntRange{-2, 1};
  case TensorType::INT4:
    return IntRange{-8, 7};
  case TensorType::UINT4:
    return IntRange{0, 15};
  default:
    return std::nullopt;
  }
}

TensorType widenedType(TensorType type) {
  if (std::optional<IntRange> range = packedRange(type))
    return range->min < 0 ? TensorType::INT8 : TensorType::UINT8;
  return type == TensorType::BFLOAT16 ? TensorType::FLOAT32 : type;
}

static Type plainType(TensorType type, MLIRContext *context) {
  Builder builder(context);
  switch (widenedType(type)) {
  case TensorType::FLOAT32:
  case TensorType::COMPLEX64:
    return builder.getF32Type();
  case TensorType::FLOAT16:
    return builder.getF16Type();
  case TensorType::BOOL:
    return builder.getI1Type();
  case TensorType::UINT8:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case TensorType::INT8:
    return builder.getI8Type();
  case TensorType::INT16:
  case TensorType::UINT16:
    return builder.getI16Type();
  case TensorType::INT32:
  case TensorType::UINT32:
    return builder.getI32Type();
  case TensorType::INT64:
  case TensorType::UINT64:
  case TensorType::FLOAT64:
    return builder.getI64Type();
  default:
    return {};
  }
}

bool isHeldAsBits(const schema::Tensor &tensor) {
  using enum TensorType;
  return llvm::is_contained({UINT16, UINT32, UINT64, FLOAT64}, tensor.type());
}

Type typeOfBits(const schema::Tensor &tensor, MLIRContext *context) {
  if (tensor.type() == TensorType::FLOAT64)
    return Float64Type::get(context);
  unsigned width = plainType(tensor.type(), context).getIntOrFloatBitWidth();
  return IntegerType::get(context, width, IntegerType::Unsigned);
}

std::string tensorsOf(TensorType type) {
  StringRef name = schema::EnumNameTensorType(type);
  return name.empty() ? "tensors of an unknown type" : name.lower() + " tensors";
}

std::string unsupportedFeature(const File &file, const schema::Tensor &tensor) {
  using enum TensorType;
  TensorType held = widenedType(tensor.type());
  if (isHeldAsBits(tensor) && list(orDefaults(tensor.quantization()).scale()).size() > 0)
    return "quantised " + tensorsOf(held);
  if (!isHeldAsBits(tensor) &&
      !llvm::is_contained(
          {FLOAT32, FLOAT16, BOOL, UINT8, INT8, INT16, INT32, INT64, COMPLEX64, RESOURCE}, held))
    return tensorsOf(held);
  if (tensor.type() == BFLOAT16 && file.data(tensor).empty())
    return "bfloat16 tensors other than constants";
  if (tensor.sparsity() && (held != tensor.type() || isComplex(tensor)))
    return "sparse " + tensorsOf(tensor.type());
  if (tensor.external_buffer())
    return "weights in another file";
  if (orDefaults(tensor.quantization()).scheme_type() != schema::Scheme::NONE && !blocksOf(tensor))
    return "custom or multi-axis quantisation";
  std::string field = file.unknownField(tensor);
  if (field.empty() && tensor.buffer() != 0)
    field = file.unknownField(*file.model().buffers()->Get(tensor.buffer()));
  return field.empty() ? field : "a tensor with " + field;
}

std::string unsupportedPort(const File &file, const schema::Tensor &tensor) {
  if (widenedType(tensor.type()) != tensor.type() || isComplex(tensor))
    return tensorsOf(tensor.type());
  return blocksOf(tensor) ? "blockwise quantisation" : unsupportedFeature(file, tensor);
}

static InFlightDiagnostic refuse(const schema::Tensor &tensor, Location loc) {
  return emitError(loc) << "tensor '" << text(tensor.name()) << "' ";
}

static Type quantize(const schema::Tensor &tensor, Type storage, Location loc) {
  const schema::Quantization &stored = *tensor.quantization();
  SmallVector<double> scales(stored.scale()->begin(), stored.scale()->end());
  Shape zeros = toShape(stored.zero_point());
  if (zeros.size() <= 1)
    zeros.resize(scales.size(), zeros.empty() ? Extent(0) : zeros.front());
  // No operator reads the scales of a bias that has several, and converters get them wrong.
  if (storage.isInteger(32) && (scales.size() > 1 || !isValidScale(scales.front())))
    return storage;

  Shape shape = toShape(tensor.shape());
  int axis = shape.size() == 1 ? 0 : stored.axis();
  auto fits = [&](int64_t zero) { return rangeOf(storage).contains({zero, zero}); };
  if (!llvm::all_of(scales, isValidScale))
    refuse(tensor, loc) << "has a scale that is not a positive, finite number";
  else if (zeros.size() != scales.size() || !llvm::all_of(zeros, fits))
    refuse(tensor, loc) << "needs a zero point that " << storage << " holds for each scale";
  else if (scales.size() == 1)
    return quantizedType(storage, scales.front(), zeros.front());
  else if (axis < 0 || axis >= std::ssize(shape) || shape[axis] != std::ssize(scales))
    refuse(tensor, loc) << "has " << scales.size() << " scales along axis " << axis << " of "
                        << describe(shape);
  else
    return quantizedType(storage, scales, zeros, axis);
  return {};
}

Type elementType(const schema::Tensor &tensor, Location loc) {
  Type plain = plainType(tensor.type(), loc.getContext());
  if (!plain) {
    refuse(tensor, loc) << "does not hold numbers";
    return {};
  }
  bool scaled = list(orDefaults(tensor.quantization()).scale()).size() > 0 && !blocksOf(tensor);
  if (!scaled || !isa<IntegerType>(plain) || plain.isInteger(1) || plain.isInteger(64))
    return plain;
  return quantize(tensor, plain, loc);
}

RankedTensorType tensorType(const schema::Tensor &tensor, ShapeRef shape, Location loc) {
  if (failed(verifyLimits(shape, [&] { return refuse(tensor, loc); })))
    return {};
  Type element = elementType(tensor, loc);
  return element ? tensorType(shape, element) : RankedTensorType();
}

/// A byte holds several numbers, the first in its lowest bits.
static std::vector<char> unpack(ArrayRef<char> data, IntRange range) {
  int64_t mask = range.max - range.min;
  std::vector<char> wide;
  for (char byte : data)
    for (int shift = 0; shift < 8; shift += std::bit_width(static_cast<uint64_t>(mask)))
      wide.push_back(static_cast<char>((((byte >> shift) - range.min) & mask) + range.min));
  return wide;
}

/// Makes floats of `width` bytes at `offset` in each group of `stride`, which are the high bytes.
static std::vector<char> pickFloats(ArrayRef<char> data, size_t offset, size_t width,
                                    size_t stride) {
  std::vector<char> floats(data.size() / stride * sizeof(float));
  for (size_t i : llvm::seq(data.size() / stride))
    llvm::copy(data.slice(i * stride + offset, width), &floats[(i + 1) * sizeof(float) - width]);
  return floats;
}

Value makeConstant(const schema::Tensor &tensor, ArrayRef<char> data, ImplicitLocOpBuilder &builder,
                   bool imaginary) {
  RankedTensorType type = tensorType(tensor, toShape(tensor.shape()), builder.getLoc());
  if (!type)
    return {};
  Type storage = storageType(type.getElementType());
  std::vector<char> widened;
  if (std::optional<IntRange> range = packedRange(tensor.type()))
    data = widened = unpack(data, *range);
  else if (tensor.type() == TensorType::BFLOAT16)
    data = widened = pickFloats(data, 0, 2, 2);
  else if (isComplex(tensor))
    data = widened = pickFloats(data, imaginary ? 4 : 0, 4, 8);
  std::optional<std::vector<char>> dense;
  if (tensor.sparsity()) {
    dense = densify(*tensor.sparsity(), shapeOf(type), byteWidth(storage), data);
    if (!dense) {
      refuse(tensor, builder.getLoc()) << "has a sparse layout that does not fit its shape or data";
      return {};
    }
    data = *dense;
  }
  int64_t size = type.getNumElements() * byteWidth(storage);
  if (std::ssize(data) < size) {
    refuse(tensor, builder.getLoc()) << "needs " << size << " bytes, but has " << data.size();
    return {};
  }
  return ConstantOp::create(builder, type,
                            makeElements(type.clone(storage), data.take_front(size)));
}

} // namespace ingot::tflite
