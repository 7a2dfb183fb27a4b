// Judges a module's result by `Options.expectation`.
#pragma once

#include "proto/notes.h"

namespace lanewise {

inline void ApplyExpectation(v1::Expectation expectation, v1::ModuleResult& module) {
  if (expectation == v1::EXPECTATION_UNSPECIFIED) return;
  const v1::Error& error = module.error();
  if (!module.has_error()) {
    if (expectation != v1::EXPECTATION_FAILS) return;
    *module.mutable_error() =
        MakeError(v1::Error::KIND_CODEGEN, "it compiles, although it is expected to fail");
  } else if (error.kind() == v1::Error::KIND_INPUT || error.kind() == v1::Error::KIND_CODEGEN ||
             error.kind() == v1::Error::KIND_CRASH) {
    *module.add_notes() =
        MakeNote(v1::Note::KIND_EXPECTED_FAILURE, "it fails, as expected: " + error.message());
    module.clear_error();
  }
}

}  // namespace lanewise
