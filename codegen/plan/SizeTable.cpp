#include "codegen/plan/SizeTable.h"

#include "dialect/support/Polynomial.h"
#include "runtime/core/SizeProgram.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace ingot::plan {

DictionaryAttr SizeProgram::toAttribute(Builder builder) const {
  return builder.getDictionaryAttr(
      {builder.getNamedAttr("steps", builder.getDenseI32ArrayAttr(steps)),
       builder.getNamedAttr("errors",
                            builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(errors))),
       builder.getNamedAttr("slots", builder.getI64IntegerAttr(slots))});
}

SizeProgram SizeProgram::from(DictionaryAttr attribute) {
  SizeProgram program{attribute.getAs<DenseI32ArrayAttr>("steps").asArrayRef(),
                      {},
                      attribute.getAs<IntegerAttr>("slots").getInt()};
  for (StringRef error : attribute.getAs<ArrayAttr>("errors").getAsValueRange<StringAttr>())
    program.errors.push_back(error.str());
  return program;
}

SizeTable::SizeTable(const Interface &interface) : interface(interface) {
  for (const Port &port : interface.inputs) {
    for (Extent extent : port.shape()) {
      if (extent.isOpen())
        slots.try_emplace(extent.stored(), count);
      ++count;
    }
  }
  for (const Port &port : interface.outputs)
    count += std::ssize(port.shape());
}

int64_t SizeTable::slotOf(Extent extent) {
  auto [known, isNew] = slots.try_emplace(extent.stored(), count);
  count += isNew;
  return known->second;
}

void SizeTable::require(Claim claim, std::string error) {
  if (!surely(claim))
    requirements.emplace_back(claim, std::move(error));
}

class SizeTable::Writer {
public:
  explicit Writer(SizeTable &table) : table(table) {}

  void readInputs() {
    std::map<int64_t, std::string> origins;
    for (const Port &port : table.interface.inputs) {
      for (auto [axis, extent] : llvm::enumerate(port.shape())) {
        std::string place = llvm::formatv("axis {0} of input '{1}'", axis, port.name);
        int64_t slot = firstOutput++;
        if (extent.isOpen() && origins.try_emplace(extent.stored(), place).second) {
          define(extent, ", which is " + place + ",");
          continue;
        }
        std::string error = extent.isOpen()
                                ? llvm::formatv("{0} must equal dimension '{1}', as {2} does",
                                                place, extent, origins[extent.stored()])
                                      .str()
                                : llvm::formatv("{0} must be {1}", place, extent).str();
        checkEqual(slot, extent, error);
      }
    }
  }

  /// Checks and computes all that the dimensions so far allow.
  void beginStage(const Stage &stage, bool isLast) {
    for (const auto &[claim, error] : table.requirements)
      if (isReady(claim.slack) && checked.insert(claim.slack.stored()).second)
        check(compute(claim.slack), error);
    int64_t slot = firstOutput;
    for (const Port &port : table.interface.outputs) {
      for (Extent extent : port.shape()) {
        if (isReady(extent) && writtenOutputs.insert(slot).second)
          add(SizeOp::Add, slot, compute(extent), compute(0));
        isComplete &= !isLast || isReady(extent);
        ++slot;
      }
    }
    table.slotOf(stage.arenaBytes);
    for (int64_t stored : llvm::to_vector(table.slots.keys())) {
      if (isReady(stored))
        compute(stored);
      isComplete &= !isLast || isReady(stored);
    }
    isComplete &= isReady(stage.arenaBytes);
    if (isComplete)
      add(SizeOp::Stage, -1, compute(stage.arenaBytes), isLast);
  }

  void endStage(const Stage &stage) {
    for (auto [i, dimension] : llvm::enumerate(stage.measured)) {
      // An input may have the dimension that counts a cache's rows.
      if (computed.contains(dimension.stored())) {
        int64_t rows = add(SizeOp::Measure, table.count++, compute(stage.measures->offset), i);
        checkEqual(rows, dimension,
                   "the cache's length must equal dimension '" + dimension.text() +
                       "' of the inputs");
        continue;
      }
      add(SizeOp::Measure, table.slotOf(dimension), compute(stage.measures->offset), i);
      define(dimension, ", which depends on the data,");
    }
  }

  SizeProgram program;
  bool isComplete = true;

private:
  int64_t add(SizeOp op, int64_t to, int64_t a, int64_t b) {
    for (int64_t field : {static_cast<int64_t>(op), to, a, b})
      program.steps.push_back(static_cast<int32_t>(field));
    return to;
  }

  void check(int64_t slack, const std::string &error, int64_t culprit = -1) {
    if (program.errors.empty() || program.errors.back() != error)
      program.errors.push_back(error);
    add(SizeOp::Require, culprit, slack, std::ssize(program.errors) - 1);
  }

  void checkEqual(int64_t slot, Extent extent, const std::string &error) {
    int64_t excess = add(SizeOp::Add, table.count++, slot, compute(-extent));
    check(excess, error, slot);
    check(add(SizeOp::Multiply, table.count++, excess, compute(-1)), error, slot);
  }

  void define(Extent dimension, const std::string &origin) {
    const Dimension &facts = *asDimension(dimension);
    computed.insert(dimension.stored());
    readiness.clear();
    std::string must = llvm::formatv("dimension '{0}'{1} must be ", facts.name, origin);
    std::string range = must + llvm::formatv("from {0} to {1}", facts.least, facts.greatest).str();
    check(compute(dimension - facts.least), range, table.slotOf(dimension));
    check(compute(facts.greatest - dimension), range, table.slotOf(dimension));
    if (facts.limit.isOpen())
      check(compute(facts.limit - dimension), must + "at most " + facts.limit.text(),
            table.slotOf(dimension));
  }

  bool isReady(Extent extent) {
    if (!extent.isOpen() || computed.contains(extent.stored()))
      return true;
    return llvm::all_of(
        llvm::make_first_range(Polynomial(extent).terms), [&](const Monomial &monomial) {
          return llvm::all_of(monomial, [&](uint32_t atom) { return isAtomReady(atom); });
        });
  }

  bool isAtomReady(uint32_t number) {
    const Atom &atom = atomAt(number);
    if (atom.kind == Atom::Kind::Dimension)
      return computed.contains(extentOfAtom(number).stored());
    // The offsets of an arena share most of their operands.
    auto [known, isNew] = readiness.try_emplace(number, false);
    if (isNew)
      known->second = llvm::all_of(atom.operands, [&](Extent operand) { return isReady(operand); });
    return known->second;
  }

  int64_t compute(Extent extent) {
    int64_t to = table.slotOf(extent);
    if (!computed.insert(extent.stored()).second)
      return to;
    if (!extent.isOpen())
      return add(SizeOp::Constant, to, extent.stored() >> 32, extent.stored());
    auto combine = [&](SizeOp op, Extent a, Extent b) {
      int64_t first = compute(a);
      return add(op, to, first, compute(b));
    };
    Polynomial whole(extent);
    const auto &[monomial, coefficient] = *whole.terms.rbegin();
    Extent newest = extentOfAtom(monomial.front());
    Extent term = Polynomial().add(Polynomial(coefficient), 1, monomial).intern();
    if (term != extent)
      return combine(SizeOp::Add, term, extent - term);
    if (newest != extent)
      return combine(SizeOp::Multiply, newest, extent / newest);
    const Atom &atom = atomAt(monomial.front());
    if (atom.kind == Atom::Kind::Quotient)
      return combine(SizeOp::Divide, atom.operands[0], atom.operands[1]);
    combine(SizeOp::Maximum, atom.operands[0],
            atom.operands.size() > 1 ? atom.operands[1] : Extent(0));
    for (Extent operand :
         llvm::drop_begin(atom.operands, std::min<size_t>(atom.operands.size(), 2)))
      add(SizeOp::Maximum, to, to, compute(operand));
    return to;
  }

  SizeTable &table;
  int64_t firstOutput = 0;
  std::set<int64_t> computed, checked, writtenOutputs;
  std::map<uint32_t, bool> readiness;
};

static std::string placeOf(Location location) {
  auto name = location->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "an operator";
}

FailureOr<SizeProgram> SizeTable::finish(ArrayRef<Stage> stages, Location location) {
  SmallVector<std::pair<Claim, std::string>, 0> own = std::exchange(requirements, {});
  for (const Assumption &assumed : ExtentScope::assumptions())
    requirements.emplace_back(assumed.claim, placeOf(assumed.where) + " needs " + assumed.need);
  requirements.append(own);
  Writer writer(*this);
  writer.readInputs();
  for (const Stage &stage : stages) {
    writer.beginStage(stage, &stage == &stages.back());
    if (!writer.isComplete)
      return emitError(location,
                       "the model uses a dimension before an input or a 'measure' gives it");
    writer.endStage(stage);
  }
  writer.program.slots = count;
  return std::move(writer.program);
}

} // namespace ingot::plan
