#pragma once

#include "dialect/support/Support.h"

#include "mlir/IR/Diagnostics.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace ingot {

/// A line on standard error that says what a long compile is doing. It appears after a second, only
/// at a terminal, and is gone when this object is or a diagnostic comes.
class Progress {
public:
  Progress(MLIRContext &context, bool isWanted, int stagesFile);
  ~Progress() { stop(); }

  /// Erases the line until the next second, so the caller may print one of its own.
  void setStage(const Twine &text);

private:
  /// If not negative, a file descriptor that gets a line for each stage.
  int stagesFile;

  void show();
  void erase();
  void stop();

  std::mutex mutex;
  std::condition_variable wakeUp;
  std::string stage;
  bool isShown = false, isStopped = false;
  ScopedDiagnosticHandler handler;
  std::thread thread;
};

} // namespace ingot
