// The passes from a model to kernel IR, in order.
#pragma once

#include "codegen/target/Target.h"
#include "codegen/target/Tuning.h"

#include "mlir/Pass/PassManager.h"

namespace ingot {

/// Tidies the operators that an importer has written, whatever their format.
void addOperatorPasses(OpPassManager &passes, bool roundsAsMicro);

/// From operators to primitives, with constants folded. The same for every target.
void addFrontEnd(OpPassManager &passes);

/// For `--stream`, once the state that the user names is kept.
void addStreaming(OpPassManager &passes);

/// From there to the primitives that suit a target.
void addBackEnd(OpPassManager &passes, const Target &target, Tuning &tuning);

/// And from those to kernel IR.
void addGeneration(OpPassManager &passes, const Target &target, Tuning &tuning);

/// All that a model's `@prepare` needs, once it is a model of its own.
void addPreparation(OpPassManager &passes, const Target &target, Tuning &tuning);

/// Makes every pass known to a command line.
void registerPasses();

} // namespace ingot
