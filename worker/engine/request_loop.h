// Serves the tasks of engine.proto.
#pragma once

#include "absl/status/status.h"
#include "proto/engine_process.h"

namespace lanewise {

// Reads a `Setup` and then tasks from `socket`, until it closes. If `sandbox` is not OK, that error
// is the answer to every task.
void ServeTasks(int socket, EngineProgress& progress, const absl::Status& sandbox);

}  // namespace lanewise
