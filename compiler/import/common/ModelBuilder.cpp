#include "compiler/import/common/ModelBuilder.h"

#include "dialect/ingot/IngotOps.h"
#include "dialect/support/Signature.h"

#include "llvm/ADT/StringSet.h"

namespace ingot {

std::vector<std::string> makeUnique(std::vector<std::string> names, StringRef stem) {
  llvm::StringSet<> stored(llvm::from_range, names), taken;
  for (auto [i, name] : llvm::enumerate(names)) {
    std::string base = name.empty() ? stem.str() : name;
    if (!name.empty() && taken.insert(name).second)
      continue;
    for (size_t number = i; name.empty() || stored.contains(name) || !taken.insert(name).second;)
      name = base + "_" + std::to_string(number++);
  }
  return names;
}

static DictionaryAttr named(Builder builder, StringRef key, StringRef name) {
  return builder.getDictionaryAttr(builder.getNamedAttr(key, builder.getStringAttr(name)));
}

ModelBuilder::ModelBuilder(MLIRContext &context, const ImportOptions &options)
    : options(options), module(ModuleOp::create(UnknownLoc::get(&context))) {
  context.loadDialect<IngotDialect, func::FuncDialect>();
  OpBuilder builder = OpBuilder::atBlockEnd(module->getBody());
  function = func::FuncOp::create(builder, module->getLoc(), signature::entry,
                                  builder.getFunctionType({}, {}));
  function.addEntryBlock();
}

Value ModelBuilder::addInput(StringRef name, ShapeRef stored, TypeFor typeFor) {
  OpBuilder builder = OpBuilder::atBlockEnd(&body());
  Location loc = NameLoc::get(builder.getStringAttr("input '" + name + "'"));
  Shape shape(stored);
  if (const SmallVector<IntRange> *given = options.shapeFor(name)) {
    shape.resize(given->size());
    for (auto [axis, extent, range] : llvm::enumerate(shape, *given))
      if (extent.least() != range.min || extent.greatest() != range.max)
        extent = inputExtent(name, axis, shape.size(), range);
    if (!stored.empty() && shape.size() != stored.size()) {
      emitError(loc) << "has rank " << stored.size() << ", so it cannot take " << describe(shape);
      return {};
    }
  }
  RankedTensorType type = typeFor(shape, loc);
  if (!type)
    return {};
  if (const std::string *value = options.valueFor(name)) {
    ElementsAttr elements = parseInputValue(*value, type, loc);
    return elements ? ConstantOp::create(builder, loc, type, elements) : Value();
  }
  argumentAttrs.push_back(named(builder, signature::name, name));
  return body().addArgument(type, loc);
}

void ModelBuilder::addOutput(StringRef name, Value value) {
  results.push_back(value);
  resultAttrs.push_back(named(Builder(function), signature::name, name));
}

static void declare(DictionaryAttr &port, Type element) {
  NamedAttrList attributes(port);
  attributes.set(signature::declaredType, TypeAttr::get(element));
  port = attributes.getDictionary(element.getContext());
}

void ModelBuilder::declareInput(Type element) { declare(argumentAttrs.back(), element); }
void ModelBuilder::declareOutput(Type element) { declare(resultAttrs.back(), element); }

void ModelBuilder::addTap(StringRef name, StringRef source, Value value) {
  if (variable.empty()) {
    variable.insert_range(body().getArguments());
    for (Operation &op : body())
      if (op.getNumRegions() > 0 || isa<ExtentsOp, IotaOp>(op) ||
          llvm::any_of(op.getOperands(), [&](Value operand) { return variable.contains(operand); }))
        variable.insert_range(op.getResults());
  }
  if (!value || !variable.contains(value) || !isElementType(elementOf(value)))
    return;
  addOutput(name, value);
  NamedAttrList attributes(resultAttrs.back());
  attributes.set(signature::tap, StringAttr::get(function.getContext(), source));
  resultAttrs.back() = attributes.getDictionary(function.getContext());
}

void ModelBuilder::addState(StringRef name, Value next, ElementsAttr initial) {
  results.push_back(next);
  resultAttrs.push_back(named(Builder(function), signature::state, name));
  NamedAttrList attributes(resultAttrs.back());
  if (initial)
    attributes.set(signature::initial, initial);
  argumentAttrs.push_back(attributes.getDictionary(function.getContext()));
}

OwningOpRef<ModuleOp> ModelBuilder::finish() {
  OpBuilder builder = OpBuilder::atBlockEnd(&body());
  func::ReturnOp::create(builder, function.getLoc(), results);
  function.setType(
      builder.getFunctionType(body().getArgumentTypes(), ValueRange(results).getTypes()));
  function.setAllArgAttrs(argumentAttrs);
  function.setAllResultAttrs(resultAttrs);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body())))
    if (isa<Operator>(op) && !isa<MeasureOp>(op) && op.use_empty())
      op.erase();
  return std::move(module);
}

} // namespace ingot
