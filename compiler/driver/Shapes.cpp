#include "compiler/driver/Shapes.h"

#include "codegen/generate/Program.h"
#include "compiler/driver/State.h"
#include "dialect/support/Signature.h"

namespace ingot {

std::vector<ShapeChoice> chooseShapes(ArrayRef<std::pair<std::string, Shape>> dims) {
  std::vector<ShapeChoice> choices(1);
  for (const auto &[name, extents] : dims) {
    for (const ShapeChoice &partial : std::exchange(choices, {})) {
      for (int64_t extent : extents) {
        ShapeChoice &choice = choices.emplace_back(partial);
        choice.dims.emplace_back(name, extent);
        if (extents.size() > 1)
          choice.label +=
              llvm::formatv("{0}{1}={2}", choice.label.empty() ? "" : ", ", name, extent);
      }
    }
  }
  return choices;
}

LogicalResult markShapes(ModuleOp model, const ShapeChoice &choice, ModuleOp first) {
  if (choice.label.empty())
    return success();
  model->setAttr(program::shapes, StringAttr::get(model.getContext(), choice.label));
  if (model == first)
    return success();
  auto error = [&] {
    return emitError(UnknownLoc::get(model.getContext()), "--dim: the model with ")
           << choice.label << " and the one with "
           << first->getAttrOfType<StringAttr>(program::shapes).getValue();
  };
  Interface ours = interfaceOf(model), theirs = interfaceOf(first);
  auto haveOneType = [](const Port &a, const Port &b) { return a.type == b.type; };
  if (!llvm::equal(ours.state, theirs.state, haveOneType) ||
      ours.initialState() != theirs.initialState())
    return error() << " keep different state: compile them apart";
  if (llvm::equal(ours.inputs, theirs.inputs, haveOneType))
    return error() << " take the same shapes, so nothing could choose between them";
  if (ours.outputs.size() != theirs.outputs.size())
    return error() << " have different numbers of outputs: compile them apart";
  return success();
}

LogicalResult markEntry(ModuleOp module, StringRef name, ModuleOp previous) {
  for (StringRef key : {program::shapes, program::entry})
    module->setAttr(key, StringAttr::get(module.getContext(), name));
  if (!previous)
    return success();
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  auto before = previous.lookupSymbol<func::FuncOp>(signature::entry);
  Interface theirs(before);
  for (auto [i, port] : llvm::enumerate(theirs.state)) {
    Interface ours(model);
    unsigned argument = ours.inputs.size() + i, result = ours.outputs.size() + i;
    const Port *own = llvm::find_if(
        ours.state, [&, name = port.name](const Port &known) { return known.name == name; });
    if (own == ours.state.end()) {
      insertState(model, i, port.type, before.getArgAttrDict(theirs.inputs.size() + i));
      continue;
    }
    auto bytesOf = [](const Port &state) {
      return state.initial ? ElementBytes(state.initial)
                           : ElementBytes(std::vector<char>(
                                 state.length.empty() ? state.bytes().stored() : 0));
    };
    if (own->declaredType() != port.declaredType() || own->length != port.length ||
        own->scale != port.scale || own->zeroPoint != port.zeroPoint ||
        bytesOf(*own).bytes() != bytesOf(port).bytes())
      return emitError(UnknownLoc::get(module.getContext()), "--entry: '")
             << name << "' and an earlier entry both keep '" << port.name
             << "', with different types or first values";
    unsigned distance = own - ours.state.begin() - i;
    Value next = model.front().back().getOperand(result + distance);
    Value old = model.getArgument(argument + distance);
    Value moved =
        insertState(model, i, old.getType(), model.getArgAttrDict(argument + distance), next);
    old.replaceAllUsesWith(moved);
    erasePorts(model, argument + distance + 1, result + distance + 1);
  }
  return success();
}

void copyWeights(ModuleOp from, ModuleOp to) {
  for (StringRef name : {program::weights, program::weightSizes})
    to->setAttr(name, from->getAttr(name));
}

} // namespace ingot
