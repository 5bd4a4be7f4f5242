// Extents as text, such as "2 * floor((width + 1) / 2) - max(n - 4, 0)".
#include "dialect/support/Polynomial.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

namespace ingot {
namespace {

std::string factorText(Extent extent) {
  return !extent.isOpen() || asDimension(extent) ? extent.text() : "(" + extent.text() + ")";
}

std::string atomText(const Atom &atom) {
  switch (atom.kind) {
  case Atom::Kind::Dimension:
    return atom.facts.name;
  case Atom::Kind::Quotient:
    return "floor(" + factorText(atom.operands[0]) + " / " + factorText(atom.operands[1]) + ")";
  case Atom::Kind::Ramp:
    return "max(" + atom.operands[0].text() + ", 0)";
  case Atom::Kind::Opaque:
    return "...";
  }
  llvm_unreachable("unknown atom");
}

class ExtentParser {
public:
  explicit ExtentParser(StringRef text) : text(text) {}

  std::optional<Extent> parse() {
    Extent result = sum();
    return isValid && text.trim().empty() ? std::optional(result) : std::nullopt;
  }

private:
  bool take(StringRef token) { return (text = text.ltrim()).consume_front(token); }
  void expect(StringRef token) { isValid &= take(token); }

  Extent sum() {
    constexpr int deepest = 64;
    if (++depth > deepest)
      return isValid = false;
    Extent total = take("-") ? -term() : term();
    for (bool adds = false; (adds = take("+")) || take("-");)
      total += adds ? term() : -term();
    --depth;
    return total;
  }

  Extent term() {
    Extent total = factor();
    for (bool multiplies = false; (multiplies = take("*")) || take("/");)
      total = multiplies ? total * factor() : floorDiv(total, factor());
    return total;
  }

  Extent factor() {
    if (bool isMaximum = take("max("); isMaximum || take("floor(") || take("(")) {
      Extent inner = sum();
      if (isMaximum)
        inner = greater(inner, (expect(","), sum()));
      return expect(")"), inner;
    }
    if (uint32_t number = 0; !text.consumeInteger(10, number))
      return number;
    StringRef name =
        text.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
    text = text.drop_front(name.size());
    isValid &= !name.empty();
    auto known = ExtentScope::tables().dimensions.find(name);
    return known == ExtentScope::tables().dimensions.end() ? openDimension({name.str()})
                                                           : known->second;
  }

  StringRef text;
  int depth = 0;
  bool isValid = true;
};

} // namespace

std::string Extent::text() const {
  if (!isOpen())
    return std::to_string(bits);
  std::string result;
  for (Polynomial all(*this); const auto &[monomial, coefficient] : llvm::reverse(all.terms)) {
    SmallVector<std::string> factors;
    if (std::abs(coefficient) != 1 || monomial.empty())
      factors.push_back(std::to_string(std::abs(coefficient)));
    for (uint32_t atom : llvm::reverse(monomial))
      factors.push_back(atomText(atomAt(atom)));
    result += result.empty() ? (coefficient < 0 ? "-" : "") : coefficient < 0 ? " - " : " + ";
    result += llvm::join(factors, " * ");
  }
  return result;
}

Diagnostic &operator<<(Diagnostic &diagnostic, Extent extent) {
  return diagnostic << extent.text();
}

raw_ostream &operator<<(raw_ostream &out, Extent extent) { return out << extent.text(); }

std::optional<Extent> parseExtent(StringRef text) { return ExtentParser(text).parse(); }

} // namespace ingot
