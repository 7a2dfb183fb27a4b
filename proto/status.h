// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define LANEWISE_PASTE_(a, b) a##b
#define LANEWISE_PASTE(a, b) LANEWISE_PASTE_(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)                                                      \
  auto LANEWISE_PASTE(result_, __LINE__) = (expression);                                          \
  if (!LANEWISE_PASTE(result_, __LINE__).ok()) return LANEWISE_PASTE(result_, __LINE__).status(); \
  target = *std::move(LANEWISE_PASTE(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
