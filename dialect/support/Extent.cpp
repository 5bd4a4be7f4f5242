// Dimensions, and what is assumed of them.
#include "dialect/support/Polynomial.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace ingot {

static std::unique_ptr<ExtentScope::Tables> &innermostTables() {
  static auto tables = std::make_unique<ExtentScope::Tables>();
  return tables;
}

ExtentScope::ExtentScope() : outer(std::exchange(innermostTables(), std::make_unique<Tables>())) {}
ExtentScope::~ExtentScope() { innermostTables() = std::move(outer); }
ExtentScope::Tables &ExtentScope::tables() { return *innermostTables(); }
ArrayRef<Assumption> ExtentScope::assumptions() { return tables().assumptions; }
bool ExtentScope::isSound() { return !tables().demanded; }
bool ExtentScope::hasDimensions() { return !tables().dimensions.empty(); }
bool ExtentScope::hasOpened(StringRef name) {
  return tables().named.contains(name) || tables().dimensions.contains(name);
}

std::string ExtentScope::listDimensions() {
  auto names = llvm::to_vector(tables().named.keys());
  llvm::sort(names);
  return names.empty() ? "" : "; it has '" + llvm::join(names, "', '") + "'";
}

void ExtentScope::forgetAssumptions() {
  tables().assumptions.clear();
  tables().assumedLeast.clear();
}

void ExtentScope::setRange(StringRef name, int64_t least, int64_t greatest) {
  tables().ranges[name] = {least, greatest};
}

void ExtentScope::setTypical(StringRef name, int64_t typical) { tables().typicals[name] = typical; }

void ExtentScope::readAsStream() { tables().isStream = true; }

LogicalResult ExtentScope::verify(Location where) {
  if (isSound() || std::exchange(tables().hasReported, true))
    return success(isSound());
  auto names = llvm::map_to_vector(dimensionsOf(*tables().demanded), std::mem_fn(&Extent::text));
  return emitError(where) << "needs a size to be known at compile time, but it depends on '"
                          << llvm::join(names, "' and '")
                          << "': fix it, as with --dim=" << (names.empty() ? "NAME" : names.front())
                          << "=N";
}

int64_t Extent::demand() const {
  if (ExtentScope::isSound())
    ExtentScope::tables().demanded = *this;
  return typical();
}

bool detail::areSame(Extent a, Extent b) {
  return (a.isOpen() || b.isOpen()) && !ExtentScope::isSound() && a.typical() == b.typical();
}

bool Claim::decide() const {
  return surely(*this) || (maybe(*this) && static_cast<int64_t>(slack) >= 0);
}

bool surely(Claim claim) {
  if (claim.slack.least() >= 0 || !claim.slack.isOpen())
    return claim.slack.least() >= 0;
  const std::map<int64_t, int64_t> &assumed = ExtentScope::tables().assumedLeast;
  auto known = assumed.find((claim.slack - claim.slack.constantTerm()).stored());
  return known != assumed.end() && known->second + claim.slack.constantTerm() >= 0;
}

bool assume(Claim claim, Location where, const Twine &need) {
  if (surely(claim) || !maybe(claim))
    return surely(claim);
  int64_t constant = claim.slack.constantTerm();
  ExtentScope::tables().assumedLeast[(claim.slack - constant).stored()] = -constant;
  ExtentScope::tables().assumptions.push_back({claim, where, need.str()});
  return true;
}

bool agree(Extent a, Extent b, Location where) {
  if (a == b || !maybe(a >= b) || !maybe(b >= a))
    return a == b;
  if (areAgreed(a, b))
    return true;
  std::string need = a.text() + " to equal " + b.text();
  return assume(a >= b, where, need) && assume(b >= a, where, need);
}

Extent openDimension(Dimension dimension) {
  ExtentScope::Tables &tables = ExtentScope::tables();
  const std::string asked = dimension.name;

  std::string stem;
  for (char c : dimension.name)
    stem += llvm::isAlnum(c) || c == '.' ? c : '_';
  if (stem.empty() || !(llvm::isAlpha(stem.front()) || stem.front() == '_'))
    stem = "_" + stem;
  dimension.name = stem;
  // A flag may give the name as it was asked for, or as messages show it.
  for (const std::string &name : {asked, stem}) {
    if (auto range = tables.ranges.find(name); range != tables.ranges.end())
      std::tie(dimension.least, dimension.greatest) = range->second;
    if (tables.typicals.contains(name))
      dimension.typical = tables.typicals[name];
  }
  for (int number = 2; tables.dimensions.contains(dimension.name); ++number)
    dimension.name = stem + "_" + std::to_string(number);
  dimension.greatest =
      std::max(dimension.least, std::min(dimension.greatest, dimension.limit.greatest()));
  dimension.typical = std::clamp(dimension.typical, dimension.least, dimension.greatest);
  tables.atoms.push_back({Atom::Kind::Dimension, {}, dimension});
  Extent open = tables.dimensions[dimension.name] = extentOfAtom(tables.atoms.size() - 1);
  tables.named.try_emplace(asked, open);
  return open;
}

Extent namedDimension(const Dimension &dimension) {
  ExtentScope::Tables &tables = ExtentScope::tables();
  if (Extent known = tables.named.lookup(dimension.name))
    return known;
  Extent open = openDimension(dimension);
  if (!tables.isStream)
    return open;
  // Longer than any window, so that the formulas which clamp slices and paddings fall away.
  constexpr int64_t longSignal = 1 << 17;
  std::string name = open.text() + ".length";
  Extent length = openDimension({.name = name, .least = longSignal, .block = open});
  tables.named.erase(name);
  return tables.named[dimension.name] = length;
}

SmallVector<Extent> dimensionsOf(Extent extent) {
  llvm::SetVector<uint32_t> atoms;
  auto visit = [&](Extent formula) {
    for (const auto &[monomial, coefficient] : Polynomial(formula).terms)
      atoms.insert_range(llvm::reverse(monomial));
  };
  visit(extent);
  SmallVector<Extent> dimensions;
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t i = 0; i < atoms.size(); ++i) {
    llvm::for_each(atomAt(atoms[i]).operands, visit);
    if (atomAt(atoms[i]).kind == Atom::Kind::Dimension)
      dimensions.push_back(extentOfAtom(atoms[i]));
  }
  return dimensions;
}

const Dimension *asDimension(Extent extent) {
  if (!extent.isOpen())
    return nullptr;
  uint32_t newest = Polynomial(extent).terms.rbegin()->first.front();
  const Atom &atom = atomAt(newest);
  return atom.kind == Atom::Kind::Dimension && extentOfAtom(newest) == extent ? &atom.facts
                                                                              : nullptr;
}

bool isBounded(Extent extent) {
  return llvm::all_of(dimensionsOf(extent), [](Extent dimension) {
    const Dimension &facts = *asDimension(dimension);
    return facts.greatest < INT32_MAX;
  });
}

} // namespace ingot
