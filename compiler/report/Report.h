// --report and --emit=dot: what the compiler made of a model.
#pragma once

#include "codegen/target/Target.h"
#include "compiler/report/Summary.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Watches a context for as long as it lives, and describes each memory plan that is made there.
class Report {
public:
  /// One that is not wanted does nothing.
  Report(MLIRContext &context, bool isWanted);
  Report(const Report &) = delete;
  ~Report();

  /// Call on a model as it was imported, and then name each target before its back end runs.
  void setModel(ModuleOp module);
  void setTarget(const Target &target);
  /// Until the next `setTarget`.
  void ignorePlans() { next.target.clear(); }

  /// A page that loads nothing.
  std::string html(StringRef modelPath) const;
  std::string dot() const;

private:
  MLIRContext &context;
  bool isWanted;
  report::Variant next;
  std::vector<report::Variant> variants;
};

} // namespace ingot
