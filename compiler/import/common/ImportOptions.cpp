#include "compiler/import/common/ImportOptions.h"

#include "dialect/ingot/IngotOps.h"
#include "dialect/ingot/Types.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace ingot {

template <typename Entries>
static auto *lookup(const Entries &entries, StringRef name) {
  auto found = llvm::find_if(entries, [&](const auto &entry) { return entry.first == name; });
  return found == entries.end() ? nullptr : &found->second;
}

const SmallVector<IntRange> *ImportOptions::shapeFor(StringRef input) const {
  return lookup(inputShapes, input);
}

const std::string *ImportOptions::valueFor(StringRef input) const {
  return lookup(inputValues, input);
}

bool matches(StringRef pattern, StringRef name) {
  auto texts = llvm::map_to_vector(llvm::split(pattern, '*'), llvm::Regex::escape);
  return llvm::Regex("^" + llvm::join(texts, ".*") + "$").match(name);
}

Value ImportOptions::parameterFor(StringRef name, Value constant,
                                  function_ref<bool()> isSetting) const {
  auto op = constant ? constant.getDefiningOp<ConstantOp>() : nullptr;
  if (!op || !elementOf(op).isF32() || name.empty() || name.contains('\0') ||
      product(shapeOf(op)) == 0 || llvm::none_of(parameters, [&](StringRef pattern) {
        return pattern == name || (rankOf(op) > 0 && matches(pattern, name) && !isSetting());
      }))
    return constant;
  OpBuilder builder(op);
  return ParameterOp::create(builder, op.getLoc(), op.getType(), name, op.getValue());
}

void ImportOptions::noteName(StringRef name) const {
  if (namesFound)
    namesFound->insert_range(std::array{name.str(), entry + ":" + name.str()});
}

LogicalResult ImportOptions::verifyNames(ArrayRef<std::string> inputs, Location loc) const {
  for (StringRef input : inputs)
    noteName(input);
  auto verify = [&](const auto &entries, StringRef what) -> LogicalResult {
    for (const auto &[name, setting] : entries) {
      if (!namesFound && !llvm::is_contained(inputs, name))
        return emitError(loc) << "the model has no input named '" << name << "'; its inputs are '"
                              << llvm::join(inputs, "', '") << "'";
      if (lookup(entries, name) != &setting)
        return emitError(loc) << "input '" << name << "' is given more than one " << what;
    }
    return success();
  };
  return failed(verify(inputShapes, "shape")) ? failure() : verify(inputValues, "value");
}

Extent inputExtent(StringRef input, size_t axis, size_t rank, IntRange range, StringRef name) {
  if (range.min == range.max)
    return range.min;
  Dimension dimension{name.empty() ? (input + "." + Twine(axis)).str() : name.str(), range.min,
                      range.max};
  // A first axis is most often a batch, and that is most often small.
  if (axis == 0 && rank > 1)
    dimension.typical = 2;
  return namedDimension(dimension);
}

static Attribute parseNumber(StringRef text, Type element) {
  Type storage = storageType(element);
  if (isa<FloatType>(storage)) {
    double real = 0;
    return text.getAsDouble(real) ? Attribute() : FloatAttr::get(storage, real);
  }
  int64_t integer = 0;
  IntRange range = element.isInteger(1) ? IntRange{0, 1} : rangeOf(storage);
  if (text.getAsInteger(10, integer) || !range.contains({integer, integer}))
    return {};
  return IntegerAttr::get(storage, integer);
}

ElementsAttr parseInputValue(StringRef text, RankedTensorType type, Location loc) {
  SmallVector<Attribute> numbers;
  Type element = type.getElementType();
  for (StringRef word : llvm::split(text, ',')) {
    if (!numbers.emplace_back(parseNumber(word.trim(), element))) {
      emitError(loc) << "'" << word << "' is not a value of type " << element;
      return {};
    }
  }
  if (!type.hasStaticShape()) {
    emitError(loc, "needs a fixed shape to be given a value, not ") << describe(shapeOf(type));
    return {};
  }
  if (numbers.size() != 1 && std::ssize(numbers) != type.getNumElements()) {
    emitError(loc) << "needs 1 value or " << type.getNumElements() << ", not " << numbers.size();
    return {};
  }
  return DenseElementsAttr::get(type.clone(storageType(element)), numbers);
}

} // namespace ingot
