#include "compiler/driver/State.h"

#include "codegen/generate/Program.h"
#include "codegen/package/Package.h"
#include "codegen/plan/Interface.h"
#include "compiler/import/common/ImportOptions.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Signature.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <set>

namespace ingot {
namespace {

std::optional<unsigned> indexOf(ArrayRef<Port> ports, StringRef name) {
  const Port *port = llvm::find_if(ports, [&](const Port &known) { return known.name == name; });
  return port == ports.end() ? std::nullopt : std::optional<unsigned>(port - ports.begin());
}

std::string names(ArrayRef<Port> ports) {
  return llvm::join(
      llvm::map_range(ports, [](const Port &port) { return "'" + port.name.str() + "'"; }), ", ");
}

/// A quantised zero is its zero point.
Attribute zerosLike(const Port &port) {
  Builder builder(port.type.getContext());
  if (port.zeroPoint == 0)
    return builder.getZeroAttr(port.type);
  return DenseElementsAttr::get(port.type,
                                builder.getIntegerAttr(port.type.getElementType(), port.zeroPoint));
}

/// The concat that `present` is a transpose of, if it adds to `past` along the first axis in
/// `order`. Then changes that from axes of `present` to those of the concat.
prim::ConcatOp asAppended(Value present, Value past, Shape &order) {
  Shape own = order;
  while (auto view = present.getDefiningOp<prim::ViewOp>()) {
    if (!view.getMap().isPermutation() || !prim::resolve(view).layout.guards.empty() ||
        product(shapeOf(view)) != product(shapeOf(view.getSource())))
      return {};
    for (Extent &axis : own)
      axis = inversePermutation(view.getMap()).getDimPosition(axis);
    present = view.getSource();
  }
  auto concat = present.getDefiningOp<prim::ConcatOp>();
  if (!concat || own[0] != concat.getAxis())
    return {};
  prim::PrimBuilder builder(concat);
  prim::Access first = prim::resolve(builder.transpose(concat.getParts().front(), own));
  if (first.root != past || first.layout != prim::resolve(builder.transpose(past, order)).layout)
    return {};
  order = own;
  return concat;
}

class StateMaker {
public:
  StateMaker(func::FuncOp model, unsigned input, unsigned output)
      : model(model), interface(model), input(input), output(output), from(interface.inputs[input]),
        to(interface.outputs[output]), attributes(model.getArgAttrDict(input)),
        old(model.getArgument(input)), next(model.front().back().getOperand(output)) {
    attributes.erase(signature::name);
    attributes.set(signature::state, StringAttr::get(model.getContext(), from.name));
  }

  LogicalResult run() {
    if (from.element != to.element || (!from.shape().isOpen() && from.type != to.type))
      return differInType();
    if (from.scale != to.scale || from.zeroPoint != to.zeroPoint)
      return error() << "differ in scale or zero point";
    if (from.shape().isOpen()) {
      if (failed(makeCache()))
        return failure();
    } else {
      attributes.set(signature::initial, zerosLike(from));
      old.replaceAllUsesWith(add(from.type, next));
    }
    erasePorts(model, input, output);
    return success();
  }

private:
  InFlightDiagnostic error() {
    return emitError(UnknownLoc::get(model.getContext()), "--state: input '")
           << from.name << "' and output '" << to.name << "' ";
  }
  LogicalResult differInType() {
    return error() << "differ in type: " << from.declaredType() << " and " << to.declaredType();
  }

  BlockArgument add(Type type, Value value) {
    return insertState(model, Interface(model).state.size(), type,
                       attributes.getDictionary(model.getContext()), value);
  }

  LogicalResult makeCache() {
    Shape shape = from.shape();
    if (llvm::count_if(shape, std::mem_fn(&Extent::isOpen)) > 1)
      return error() << "have the shape " << describe(shape)
                     << ", and a cache grows along one axis: fix the others with --dim";
    int64_t axis = llvm::find_if(shape, std::mem_fn(&Extent::isOpen)) - shape.begin();
    Extent past = shape[axis];
    if (!isBounded(past) || past.least() > 0)
      return error() << "make a cache, which starts empty and needs a capacity: add --dim=" << past
                     << "=0..N";
    // An exporter's branch that leaves a cache alone gives an empty tensor for it.
    bool isKept = product(to.shape()) == 0;
    if (!isKept && to.shape().size() == shape.size())
      shape[axis] = to.shape()[axis];
    if (!isKept && !agree(ShapeRef(shape), to.shape(), model.getLoc()))
      return differInType();
    if (failed(count(past, shape[axis])))
      return failure();

    // The axis that grows comes first, so that new rows move no others.
    Shape order = llvm::to_vector<6>(llvm::seq(rankOf(old))), back = order;
    std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
    std::rotate(back.begin(), back.begin() + 1, back.begin() + axis + 1);
    Shape rows = llvm::map_to_vector(order, [&](int64_t along) { return from.shape()[along]; });
    attributes.set(signature::length, StringAttr::get(model.getContext(), past.text()));
    BlockArgument cache = add(withShape(old, rows), {});
    prim::PrimBuilder builder(&model.front().back());
    Value grown = cache;
    if (prim::ConcatOp concat = isKept ? nullptr : asAppended(next, old, order)) {
      builder.setInsertionPoint(concat);
      builder.setLoc(concat.getLoc());
      SmallVector<Value> parts{cache};
      for (Value part : concat.getParts().drop_front())
        parts.push_back(builder.transpose(part, order));
      grown = builder.concat(parts, 0);
      Value whole = builder.transpose(grown, invertPermutationVector(order));
      concat.replaceAllUsesWith(builder.reshape(whole, shapeOf(concat)));
      concat.erase();
    } else if (!isKept) {
      grown = builder.transpose(builder.reshape(next, shape), order);
    }
    setNext(model.getNumResults() - 1, grown);
    builder.setInsertionPointToStart(&model.front());
    old.replaceAllUsesWith(builder.transpose(cache, back));
    return success();
  }

  /// Makes `total` the next value of the state that counts `past`.
  LogicalResult count(Extent past, Extent total) {
    std::string name = signature::lengthState(past.text());
    if (indexOf(interface.state, name)) {
      const Port *other = llvm::find_if(
          interface.state, [&](const Port &port) { return port.length == past.text(); });
      Value theirs = model.front().back().getOperand(interface.outputs.size() +
                                                     (other - interface.state.begin()));
      if (!agree(shapeOf(theirs)[0], total, model.getLoc()))
        return error() << "grow by another number of rows than '" << other->name
                       << "', which has the same dimension";
      return success();
    }
    prim::PrimBuilder builder(&model.front().back());
    Location place = NameLoc::get(builder.getStringAttr("the cache"));
    builder.setLoc(place);
    if (!assume(total <= past.greatest(), place,
                "room for " + total.text() + " rows, and its capacity is " +
                    Twine(past.greatest())))
      return error() << "need a capacity of more than " << past.greatest() << " rows";
    NamedAttribute key = builder.getNamedAttr(signature::state, builder.getStringAttr(name));
    Value length = insertState(model, interface.state.size(), tensorType(1, builder.getI64Type()),
                               builder.getDictionaryAttr(key),
                               builder.reshape(builder.extent(builder.getI64Type(), total), 1));
    builder.setInsertionPointToStart(&model.front());
    prim::MeasureOp::create(builder, length, Shape{past});
    return success();
  }

  void setNext(unsigned result, Value value) {
    Operation &end = model.front().back();
    end.setOperand(result, value);
    model.setType(model.getFunctionType().clone(model.getArgumentTypes(), end.getOperandTypes()));
  }

  func::FuncOp model;
  Interface interface;
  unsigned input, output;
  const Port &from, &to;
  NamedAttrList attributes;
  Value old, next;
};

/// The names of the pairs that "INPUT=OUTPUT" stands for, if it is cut at `at`.
SmallVector<std::array<std::string, 2>> pairsOf(const Interface &interface, StringRef pair,
                                                size_t at) {
  StringRef in = pair.take_front(at), out = pair.drop_front(at + 1);
  if (indexOf(interface.inputs, in) && indexOf(interface.outputs, out))
    return {{in.str(), out.str()}};
  SmallVector<std::array<std::string, 2>> pairs;
  for (const Port &port : interface.inputs) {
    StringRef middle = port.name;
    if (!in.contains('*') || !out.contains('*') || !middle.consume_front(in.split('*').first) ||
        !middle.consume_back(in.split('*').second))
      continue;
    std::string other = (out.split('*').first + middle + out.split('*').second).str();
    if (indexOf(interface.outputs, other))
      pairs.push_back({port.name.str(), other});
  }
  return pairs;
}

} // namespace

BlockArgument insertState(func::FuncOp model, size_t place, Type type, DictionaryAttr attributes,
                          Value next) {
  Interface interface(model);
  unsigned argument = interface.inputs.size() + place, result = interface.outputs.size() + place;
  (void)model.insertArgument(argument, type, attributes, model.getLoc());
  next = next ? next : model.getArgument(argument);
  NamedAttrList ofResult(attributes);
  ofResult.erase(signature::initial);
  model.front().back().insertOperands(result, next);
  (void)model.insertResult(result, next.getType(), ofResult.getDictionary(model.getContext()));
  return model.getArgument(argument);
}

void erasePorts(func::FuncOp model, unsigned argument, unsigned result) {
  model.front().back().eraseOperand(result);
  (void)model.eraseResult(result);
  (void)model.eraseArgument(argument);
}

FailureOr<bool> keepAsState(ModuleOp module, StringRef pair, bool isRequired) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  Interface interface(model);
  for (size_t at = pair.rfind('='); at != StringRef::npos; at = pair.rfind('=', at)) {
    auto pairs = pairsOf(interface, pair, at);
    for (const auto &[in, out] : pairs)
      if (Interface now(model); failed(
              StateMaker(model, indexOf(now.inputs, in).value(), indexOf(now.outputs, out).value())
                  .run()))
        return failure();
    if (!pairs.empty())
      return true;
  }
  if (!isRequired)
    return false;
  return emitError(UnknownLoc::get(module.getContext()), "--state=")
         << pair << " does not name an input and an output. The inputs are "
         << names(interface.inputs) << "; the outputs are " << names(interface.outputs);
}

void releaseReplacedCaches(ModuleOp module) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  Interface interface(model);
  prim::eraseDeadOps(model);
  for (auto measure : llvm::make_early_inc_range(model.getOps<prim::MeasureOp>())) {
    auto length = dyn_cast<BlockArgument>(measure->getOperand(0));
    if (!length || !model.getArgAttr(length.getArgNumber(), signature::state))
      continue;
    Extent rows = measure.getDimensions().front();
    bool isRead = false;
    for (auto [i, port] : llvm::enumerate(interface.state))
      isRead |=
          port.length == rows.text() && !model.getArgument(interface.inputs.size() + i).use_empty();
    if (!isRead && llvm::any_of(interface.inputs, [&](const Port &port) {
          return llvm::is_contained(port.shape(), rows);
        }))
      measure.erase();
  }
}

FailureOr<bool> dropOutputs(ModuleOp module, StringRef pattern, bool isRequired) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  Interface interface(model);
  BitVector dropped(model.getNumResults());
  for (auto [i, port] : llvm::enumerate(interface.outputs))
    dropped[i] = matches(pattern, port.name);
  if ((isRequired && dropped.none()) || (dropped.any() && dropped.all()))
    return emitError(UnknownLoc::get(module.getContext()), "--drop-output=")
           << pattern << " matches " << (dropped.any() ? "all" : "none")
           << " of the outputs, which are " << names(interface.outputs);
  model.front().back().eraseOperands(dropped);
  (void)model.eraseResults(dropped);
  prim::eraseDeadOps(model);
  return dropped.any();
}

void qualifyStates(ModuleOp module, StringRef prefix) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  Interface interface(model);
  for (auto [i, port] : llvm::enumerate(interface.state)) {
    if (port.name == signature::random)
      continue;
    auto name = StringAttr::get(module.getContext(), prefix + "." + port.name);
    model.setArgAttr(interface.inputs.size() + i, signature::state, name);
    model.setResultAttr(interface.outputs.size() + i, signature::state, name);
  }
}

FailureOr<uint32_t> fingerprintOf(ModuleOp module, uint64_t modelHash,
                                  ArrayRef<std::string> dataFiles) {
  std::set<uint64_t> hashes = {modelHash};
  for (const std::string &path : std::set(dataFiles.begin(), dataFiles.end())) {
    auto file = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
    if (!file)
      return emitError(UnknownLoc::get(module.getContext()), "cannot read '")
             << path << "': " << file.getError().message();
    hashes.insert(llvm::xxHash64((*file)->getBuffer()));
  }
  return static_cast<uint32_t>(llvm::sum_of(hashes) | 1);
}

LogicalResult setInitialState(ModuleOp module, StringRef text, uint32_t fingerprint,
                              std::vector<std::string> &filesRead) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  Interface interface(model);
  Location flag = NameLoc::get(StringAttr::get(module.getContext(), "--initial-state=" + text));
  auto start = [&](size_t state, ElementsAttr elements) {
    model.setArgAttr(interface.inputs.size() + state, signature::initial, elements);
  };
  if (interface.state.empty() || interface.hasCaches())
    return emitError(flag, interface.hasCaches() ? "a model with caches starts empty"
                                                 : "the model keeps no state");
  auto [name, values] = text.rsplit('=');
  if (std::optional<unsigned> state = indexOf(interface.state, name); state && name != text) {
    ElementsAttr elements = parseInputValue(values, interface.state[*state].type, flag);
    return elements ? (start(*state, elements), success()) : failure();
  }
  auto file = llvm::MemoryBuffer::getFile(text, false, /*RequiresNullTerminator=*/false);
  if (!file)
    return emitError(flag, "cannot read that file: ")
           << file.getError().message() << ". Nor is it NAME=VALUES for one of "
           << names(interface.state);
  filesRead.emplace_back(text);
  llvm::Expected<ArrayRef<char>> saved =
      readSavedState(interface, fingerprint, (*file)->getBuffer());
  if (!saved)
    return emitError(flag, toString(saved.takeError()));
  for (auto [i, port] : llvm::enumerate(interface.state))
    if (port.name != signature::random)
      start(i, makeElements(port.type, saved->slice(port.offset, port.bytes())));
  return success();
}

} // namespace ingot
