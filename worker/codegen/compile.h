// Compiles a loaded module, which is of no further use afterwards.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "lanewise/v1/engine.pb.h"
#include "worker/codegen/loaded_module.h"
#include "worker/codegen/module_graph.h"

namespace lanewise {

struct CompileListener {
  // Gets each function's analysis before codegen starts, since LLVM may not survive that, and
  // later the rest of its result.
  std::function<void(engine::FunctionUpdate)> update;
  // Hears which function is being worked on, if it is any one.
  std::function<void(std::optional<uint32_t>)> enter;
};

void CompileFunctions(LoadedModule& loaded, const engine::CompileWork& work,
                      const CompileListener& listener);

// Writes what llc would, or says why that would be wrong.
v1::CompileResponse EmitModule(LoadedModule& loaded, v1::FileType file_type);

// The size of a function's dynamic LDS, if it is an entry point with some and the size is known.
std::optional<uint32_t> DynamicLdsBytes(const FunctionNode& node, const v1::Options& options);

}  // namespace lanewise
