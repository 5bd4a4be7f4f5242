// Prints kernel IR in a language of the C family. A language is a table: the printer is the same.
#pragma once

#include "dialect/kernel/CpuOps.h"
#include "dialect/kernel/GpuOps.h"

namespace ingot {

struct Language {
  /// How each op is written, by the most specific of its keys (see keysOf in Spelling.cpp).
  ///
  /// `$0` to `$3` are operands and `$*` all from the third; a buffer and its offset come first.
  /// `$T` is the result's type, `$V` the last operand's, `$E` a buffer's element, `$A` its address
  /// space and constness, and `${name}` an integer attribute. A spelling that starts with an
  /// operand is an infix expression, and gets parentheses inside another.
  llvm::StringMap<StringRef> spellings;
  /// Scalar and element types by their MLIR names, and "vector": a pattern with `$E` and `$N`.
  llvm::StringMap<StringRef> types;
  /// What goes before a function and before a loop.
  StringRef functionPrefix, loopPrefix;
  StringRef globalSpace, localSpace, localAlignment, unaliased, longSuffix;
  bool omitsUnusedNames = false;
};

class Printer {
public:
  Printer(const Language &language, raw_ostream &out) : language(language), out(out) {}

  LogicalResult printFunction(func::FuncOp function);
  void printSignature(func::FuncOp function);

  /// For a caller that declares the parameters itself, under their own names, then prints the body.
  void enter(func::FuncOp function);
  /// A terminator assigns its operands to `results`.
  LogicalResult printBlock(iterator_range<Block::iterator> ops, ValueRange results);

private:
  struct Text {
    std::string code;
    bool isInfix = false;
  };

  std::string typeName(Type type) const;
  std::string qualifiers(Value buffer) const;
  std::string literal(TypedAttr constant) const;
  std::string list(ValueRange values) const;
  FailureOr<Text> spell(Operation *op) const;
  Text expand(StringRef spelling, Operation *op) const;

  raw_ostream &line() { return out.indent(2 * depth); }
  std::string name(Value value, StringRef prefix);
  void declare(ValueRange variables, ValueRange initial);
  void assign(ValueRange variables, ValueRange values);
  LogicalResult print(Operation *op);
  LogicalResult print(scf::ForOp loop);
  LogicalResult print(scf::IfOp branch);
  LogicalResult print(kernel::ShareOp share);
  LogicalResult print(kernel::TurnsOp turns);
  void print(kernel::LaunchOp launch);

  const Language &language;
  /// The call whose hook hears of a launch.
  StringRef tracer = "call";
  raw_ostream &out;
  DenseMap<Value, Text> texts;
  unsigned depth = 0, nextName = 0;
};

/// Any text, made safe for a string literal or a comment.
std::string harmless(StringRef text);

/// A parameter's name in generated code.
std::string parameterName(BlockArgument parameter);

} // namespace ingot
