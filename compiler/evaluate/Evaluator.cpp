#include "compiler/evaluate/Evaluator.h"

#include "compiler/evaluate/Body.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Blobs.h"

namespace ingot {
namespace {

/// How many elements are computed together.
constexpr int64_t batch = 4096;

/// Reads a constant tensor's elements in row-major order, through its views.
class Reader {
public:
  explicit Reader(Value tensor) : Reader(prim::resolve(tensor)) {}

  Column read(int64_t count) {
    Column column(count);
    withStorageType(element, [&](auto tag) {
      for (int64_t done = 0; done < count;) {
        int64_t run = std::min<int64_t>(count - done, layout.shape.back() - index.back());
        readRun<decltype(tag)>(MutableArrayRef(column).slice(done, run));
        done += run;
        advance(run);
      }
    });
    return column;
  }

  /// Reads element `chosen` of the next `count`.
  Scalar pick(int64_t chosen, int64_t count) {
    advance(chosen);
    Scalar element = read(1).front();
    advance(count - chosen - 1);
    return element;
  }

private:
  void advance(int64_t count) {
    index.back() += count;
    for (size_t axis = index.size() - 1; axis > 0; --axis) {
      index[axis - 1] += index[axis] / layout.shape[axis];
      index[axis] %= layout.shape[axis];
    }
  }

  explicit Reader(prim::Access access)
      : data(evaluateConstant(access.root)), element(elementOf(access.root)),
        layout(std::move(access.layout)), fill(layout.fill ? fromAttr(layout.fill) : 0) {
    index.resize(prim::coalesce(&layout, 0, layout.rank()));
  }

  template <typename T>
  void readRun(MutableArrayRef<Scalar> run) const {
    SmallVector<int64_t, 4> starts;
    for (const prim::Guard &guard : layout.guards)
      starts.push_back(guard.position.at(index));
    int64_t start = layout.offset.at(index), stride = layout.offset.strides.back();
    for (int64_t i = 0; i < std::ssize(run); ++i) {
      bool inside = true;
      for (size_t g = 0; g < starts.size(); ++g) {
        int64_t position = starts[g] + i * layout.guards[g].position.strides.back().stored();
        inside = inside && position >= 0 && position < layout.guards[g].extent.stored();
      }
      run[i] = inside ? widen(data.at<T>(start + i * stride)) : fill;
    }
  }

  ElementBytes data;
  Type element;
  prim::Layout layout;
  Scalar fill;
  SmallVector<int64_t, 6> index;
};

/// Collects a tensor's elements in row-major order.
class Writer {
public:
  explicit Writer(Value tensor) : type(tensorTypeOf(tensor)) { bytes.reserve(byteSize(tensor)); }

  void write(const Column &column) {
    withStorageType(type.getElementType(), [&](auto tag) {
      size_t end = bytes.size();
      bytes.resize(end + column.size() * sizeof(tag));
      for (Scalar scalar : column) {
        auto stored = narrow<decltype(tag)>(scalar);
        std::memcpy(&bytes[end], &stored, sizeof(stored));
        end += sizeof(stored);
      }
    });
  }

  void copy(Reader &reader, int64_t count) {
    for (; count > 0; count -= batch)
      write(reader.read(std::min(count, batch)));
  }

  ElementsAttr finish() { return takeElements(type, std::move(bytes)); }

private:
  RankedTensorType type;
  std::vector<char> bytes;
};

template <typename T>
T combine(kernel::Combiner combiner, T total, T value) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (combiner) {
  case kernel::Combiner::Sum:
    return static_cast<T>(static_cast<Wrapping>(total) + static_cast<Wrapping>(value));
  case kernel::Combiner::Product:
    return static_cast<T>(static_cast<Wrapping>(total) * static_cast<Wrapping>(value));
  case kernel::Combiner::Max:
    return value > total ? value : total;
  case kernel::Combiner::Min:
    return value < total ? value : total;
  }
  llvm_unreachable("unknown combiner");
}

/// The next accumulator of a computation with sources.
Scalar accumulate(prim::Computation op, MutableArrayRef<Reader> sources) {
  if (auto gather = dyn_cast<prim::GatherOp>(*op))
    return sources[0].pick(sources[1].read(1).front(), shapeOf(gather.getSource()).back());
  Type type = op.body().getArgument(0).getType();
  auto apply = [isFloat = type.isF32()](kernel::Combiner combiner, Scalar a, Scalar b) {
    return isFloat ? fromFloat(combine(combiner, asFloat(a), asFloat(b))) : combine(combiner, a, b);
  };
  auto contract = dyn_cast<prim::ContractOp>(*op);
  auto combiner = contract ? kernel::Combiner::Sum : cast<prim::ReduceOp>(*op).getCombiner();
  Scalar total = contract ? sources[2].read(1)[0] : fromAttr(kernel::identityOf(combiner, type));
  int64_t depth = product(shapeOf(op.sources()[0]).drop_front(op.shape().size()));
  for (; depth > 0; depth -= batch) {
    Column terms = sources[0].read(std::min(depth, batch));
    if (contract) {
      Scalar lhsZero = contract.getLhsZero(), rhsZero = contract.getRhsZero();
      Column factors = sources[1].read(std::ssize(terms));
      for (auto [term, factor] : llvm::zip_equal(terms, factors))
        total = type.isF32()
                    ? fromFloat(std::fma(asFloat(term), asFloat(factor), asFloat(total)))
                    : apply(combiner, total,
                            apply(kernel::Combiner::Product, term - lhsZero, factor - rhsZero));
      continue;
    }
    for (Scalar term : terms)
      total = apply(combiner, total, term);
  }
  return type.isInteger(32) ? static_cast<int32_t>(total) : total;
}

void compute(prim::Computation op, MutableArrayRef<Reader> operands,
             MutableArrayRef<Writer> results) {
  for (int64_t left = product(op.shape()); left > 0; left -= batch) {
    int64_t count = std::min(left, batch);
    SmallVector<Column> arguments;
    if (op.getNumSources())
      for (Scalar &accumulator : arguments.emplace_back(count))
        accumulator = accumulate(op, operands);
    for (Reader &extra : operands.drop_front(op.getNumSources()))
      arguments.push_back(extra.read(count));
    SmallVector<Column> columns = evaluateBody(op.body(), std::move(arguments), count);
    for (auto [writer, column] : llvm::zip_equal(results, columns))
      writer.write(column);
  }
}

void concatenate(prim::ConcatOp op, MutableArrayRef<Reader> parts, Writer &result) {
  for (int64_t i = product(shapeOf(op).take_front(op.getAxis())); i > 0; --i)
    for (auto [part, reader] : llvm::zip_equal(op.getParts(), parts))
      result.copy(reader, product(shapeOf(part).drop_front(op.getAxis())));
}

} // namespace

bool isConstant(Value tensor) { return !shapeOf(tensor).isOpen() && prim::constantUnder(tensor); }

bool canEvaluate(Operation *op) {
  if (!llvm::all_of(op->getOperands(), isConstant) ||
      llvm::any_of(op->getResults(), [](Value result) { return shapeOf(result).isOpen(); }) ||
      (op->getNumRegions() && !op->getRegion(0).getOps<kernel::ExtentOp>().empty()))
    return false;
  auto gather = dyn_cast<prim::GatherOp>(op);
  if (!gather)
    return isa<prim::MapOp, prim::ReduceOp, prim::ContractOp, prim::ConcatOp>(op);
  Reader indices(gather.getIndex());
  auto isInRange = [&](Scalar i) { return i >= 0 && i < shapeOf(gather.getSource()).back(); };
  for (int64_t left = product(shapeOf(gather.getIndex())); left > 0; left -= batch)
    if (!llvm::all_of(indices.read(std::min(left, batch)), isInRange))
      return false;
  return true;
}

ElementsAttr evaluateConstant(Value tensor) {
  if (auto constant = tensor.getDefiningOp<prim::ConstantOp>())
    return constant.getValue();
  Reader reader(tensor);
  Writer writer(tensor);
  writer.copy(reader, product(shapeOf(tensor)));
  return writer.finish();
}

SmallVector<ElementsAttr> evaluate(Operation *op) {
  std::vector<Reader> operands(op->operand_begin(), op->operand_end());
  std::vector<Writer> results(op->result_begin(), op->result_end());
  if (auto concat = dyn_cast<prim::ConcatOp>(op))
    concatenate(concat, operands, results.front());
  else
    compute(cast<prim::Computation>(op), operands, results);
  return llvm::map_to_vector(results, std::mem_fn(&Writer::finish));
}

} // namespace ingot
