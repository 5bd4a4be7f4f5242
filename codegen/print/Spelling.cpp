// The printer's expressions.
#include "codegen/generate/Program.h"
#include "codegen/print/Printer.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

namespace ingot {

static std::string mlirName(Type type) { return llvm::formatv("{0}", type); }

static std::string replaced(StringRef text, StringRef pattern, StringRef replacement) {
  SmallVector<StringRef> parts;
  text.split(parts, pattern);
  return llvm::join(parts, replacement);
}

/// A buffer and its offset come first.
static SmallVector<Value> operandsOf(Operation *op) {
  SmallVector<Value> operands(op->getOperands());
  if (isa<kernel::StoreOp>(op))
    std::rotate(operands.begin(), operands.end() - 2, operands.end());
  if (isa<kernel::LoadIfOp>(op))
    std::rotate(operands.begin(), operands.begin() + 1, operands.end());
  return operands;
}

static int64_t integerAttribute(Operation *op, StringRef name) {
  auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? attribute.getInt() : 1;
}

static std::string attributeText(Operation *op, StringRef name) {
  if (auto list = op->getAttrOfType<DenseI64ArrayAttr>(name))
    return llvm::formatv("{0}",
                         llvm::make_range(list.asArrayRef().begin(), list.asArrayRef().end()));
  if (auto text = op->getAttrOfType<StringAttr>(name))
    return text.str();
  return std::to_string(integerAttribute(op, name));
}

/// How a load or store reaches memory.
static StringRef formOf(Operation *op, Type value) {
  if (integerAttribute(op, "count") == 1 && !isa<VectorType>(value))
    return "scalar";
  if (integerAttribute(op, "stride") != 1)
    return "strided";
  return integerAttribute(op, "count") == kernel::laneCount(value) ? "whole" : "counted";
}

/// The op's name with its variant, if it has any, as in "cmpi.slt" or "load.scalar"; and before
/// that, the same with the type that it works on, as in "cmpi.slt.index" or "load.scalar.f16".
static std::array<std::string, 2> keysOf(Operation *op) {
  std::string key =
      TypeSwitch<Operation *, std::string>(op)
          .Case<arith::CmpIOp, arith::CmpFOp>([](auto test) {
            return "cmp." + stringifyEnum(test.getPredicate()).take_back(2).str();
          })
          .Case<kernel::LoadOp, kernel::LoadIfOp>(
              [](auto load) { return "load." + formOf(load, load.getType()).str(); })
          .Case([](kernel::StoreOp store) {
            return "store." + formOf(store, store.getValues().front().getType()).str();
          })
          .Case([](kernel::Q31MulOp multiply) {
            return multiply.getFloor()    ? "q31_mul.floor"
                   : multiply.getScales() ? "q31_mul.scale"
                                          : "q31_mul";
          })
          .Case([](kernel::DotOp dot) {
            return dot->hasAttr(program::signedDot) ? "dot.signed" : "dot";
          })
          .Case([](kernel::AcrossOp across) {
            return "across." + stringifyEnum(across.getCombiner()).str();
          })
          .Case([](kernel::BarrierOp barrier) {
            return barrier.getGlobal() ? "barrier.global" : "barrier";
          })
          .Default([](Operation *other) { return other->getName().stripDialect().str(); });
  SmallVector<Value> operands = operandsOf(op);
  if (operands.empty())
    return {key, key};
  Value typical = isa<arith::SelectOp, arith::FPToSIOp>(op) ? op->getResult(0) : operands.front();
  return {key + "." + mlirName(elementOf(typical)), key};
}

std::string Printer::typeName(Type type) const {
  std::string element = language.types.lookup(mlirName(getElementTypeOrSelf(type))).str();
  if (!isa<VectorType>(type))
    return element;
  return replaced(replaced(language.types.lookup("vector"), "$E", element), "$N",
                  std::to_string(kernel::laneCount(type)));
}

std::string Printer::qualifiers(Value buffer) const {
  if (auto view = buffer.getDefiningOp<kernel::ViewOp>())
    return qualifiers(view.getBuffer());
  if (auto choice = buffer.getDefiningOp<arith::SelectOp>())
    return qualifiers(choice.getTrueValue());
  if (cast<MemRefType>(buffer.getType()).getMemorySpace())
    return language.localSpace.str();
  auto parameter = cast<BlockArgument>(buffer);
  auto function = cast<func::FuncOp>(parameter.getOwner()->getParentOp());
  bool isConst = function.getArgAttr(parameter.getArgNumber(), program::readOnly) != nullptr;
  return (language.globalSpace + (isConst ? "const " : "")).str();
}

std::string Printer::literal(TypedAttr constant) const {
  if (auto vector = dyn_cast<SplatElementsAttr>(constant))
    return replaced(replaced(language.spellings.lookup("splat"), "$T", typeName(vector.getType())),
                    "$0", literal(cast<TypedAttr>(vector.getSplatValue<Attribute>())));
  if (auto real = dyn_cast<FloatAttr>(constant)) {
    float value = real.getValue().convertToFloat();
    if (!std::isfinite(value))
      return replaced(
          replaced(language.spellings.lookup("bitcast.i32"), "$T", typeName(real.getType())), "$0",
          std::to_string(std::bit_cast<int32_t>(value)));
    std::array<char, 32> digits{};
    std::string text(digits.data(),
                     std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    return text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f");
  }
  APInt integer = cast<IntegerAttr>(constant).getValue();
  if (integer.getBitWidth() == 1)
    return integer.isZero() ? "false" : "true";
  StringRef suffix = constant.getType().isInteger(64) ? language.longSuffix : "";
  // The least integer is no literal: its magnitude has the next wider type.
  if (integer.isMinSignedValue())
    return llvm::formatv("({0}{1} - 1)", integer.getSExtValue() + 1, suffix);
  return llvm::formatv("{0}{1}", integer.getSExtValue(), suffix);
}

std::string Printer::list(ValueRange values) const {
  return llvm::join(llvm::map_range(values, [&](Value value) { return texts.at(value).code; }),
                    ", ");
}

Printer::Text Printer::expand(StringRef spelling, Operation *op) const {
  SmallVector<Value> operands = operandsOf(op);
  Text text{"", spelling.starts_with("$0 ") || spelling.starts_with("$1 ")};
  for (size_t at = 0; at < spelling.size(); ++at) {
    if (spelling[at] != '$') {
      text.code += spelling[at];
      continue;
    }
    char what = spelling[++at];
    if (llvm::isDigit(what)) {
      // An operand is safe without parentheses as a whole argument, subscript or assigned value.
      StringRef before = spelling.take_front(at - 1), after = spelling.drop_front(at + 1);
      bool standsAlone = (before.ends_with("(") || before.ends_with("[") ||
                          before.ends_with(", ") || before.ends_with(" = ")) &&
                         (after.empty() || StringRef("),]").contains(after.front()));
      const Text &operand = texts.at(operands[what - '0']);
      text.code += operand.isInfix && !standsAlone ? "(" + operand.code + ")" : operand.code;
    } else if (what == '{') {
      size_t end = spelling.find('}', at);
      text.code += attributeText(op, spelling.slice(at + 1, end));
      at = end;
    } else if (what == '*') {
      text.code += list(ArrayRef(operands).drop_front(2));
    } else if (what == 'A') {
      text.code += qualifiers(operands.front());
    } else {
      text.code += typeName(what == 'T'   ? op->getResult(0).getType()
                            : what == 'E' ? operands.front().getType()
                                          : operands.back().getType());
    }
  }
  return text;
}

FailureOr<Printer::Text> Printer::spell(Operation *op) const {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (isa<ElementsAttr>(constant.getValue()) && !isa<SplatElementsAttr>(constant.getValue()))
      return op->emitOpError("must have one value in all lanes in kernel IR");
    std::string code = literal(constant.getValue());
    return Text{code, code.front() == '-'};
  }
  for (const std::string &key : keysOf(op)) {
    StringRef spelling = language.spellings.lookup(key);
    if (spelling.empty())
      continue;
    Text text = expand(spelling, op);
    if (isa<kernel::LoadIfOp>(op))
      return Text{expand("$3 ? ", op).code + text.code + expand(" : $2", op).code, true};
    return text;
  }
  return op->emitOpError("is not part of the kernel IR for this language");
}

} // namespace ingot
