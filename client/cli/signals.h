// SIGINT and SIGTERM as a request to stop, so that a command can end its work in order.
#pragma once

#include <stop_token>

namespace lanewise {

// Call before starting any thread. From then on, the first signal only sets the token, and a second
// one ends the process.
std::stop_token StopOnSignal();

void WaitForSignal();

// If a signal came, ends the process as that signal would have, which is what a shell expects.
void DieOfSignalIfAny();

}  // namespace lanewise
