#include "compiler/driver/Progress.h"

#include "llvm/Support/Process.h"

namespace ingot {

using llvm::sys::Process;

Progress::Progress(MLIRContext &context, bool isWanted, int stagesFile)
    : stagesFile(stagesFile), handler(&context, [this](Diagnostic &) {
        stop();
        return failure();
      }) {
  if (isWanted && Process::StandardErrIsDisplayed() && Process::GetEnv("TERM") != "dumb")
    thread = std::thread([this] { show(); });
}

void Progress::setStage(const Twine &text) {
  std::lock_guard lock(mutex);
  erase();
  stage = text.str();
  if (stagesFile >= 0) {
    llvm::raw_fd_ostream out(stagesFile, /*shouldClose=*/false, /*unbuffered=*/true);
    out << stage + "\n";
    out.clear_error();
  }
}

void Progress::show() {
  std::unique_lock lock(mutex);
  for (int seconds = 1; !wakeUp.wait_for(lock, std::chrono::seconds(1), [&] { return isStopped; });
       ++seconds) {
    erase();
    isShown = !stage.empty();
    if (isShown)
      llvm::errs() << ("ingot-compile: " + stage + " (" + Twine(seconds) + " s)").str();
  }
}

void Progress::erase() {
  if (std::exchange(isShown, false))
    llvm::errs() << "\r\x1b[K";
}

void Progress::stop() {
  {
    std::lock_guard lock(mutex);
    isStopped = true;
    erase();
  }
  wakeUp.notify_one();
  if (thread.joinable())
    thread.join();
}

} // namespace ingot
