#include "client/cli/signals.h"

#include <atomic>
#include <csignal>
#include <thread>

namespace lanewise {
namespace {

std::atomic<int> received = 0;

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

void DieOf(int signal) {
  const sigset_t signals = StopSignals();
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
}

}  // namespace

std::stop_token StopOnSignal() {
  static const std::stop_token token = [] {
    const sigset_t signals = StopSignals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::stop_source source;
    std::thread([signals, source] {
      int signal = 0;
      sigwait(&signals, &signal);
      received = signal;
      received.notify_all();
      source.request_stop();
      sigwait(&signals, &signal);
      DieOf(signal);
    }).detach();
    return source.get_token();
  }();
  return token;
}

void WaitForSignal() { received.wait(0); }

void DieOfSignalIfAny() {
  if (received != 0) DieOf(received);
}

}  // namespace lanewise
