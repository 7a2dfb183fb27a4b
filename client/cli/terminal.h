// Standard output is for results, and standard error for progress and errors.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/report/style.h"

namespace lanewise {

// Colour is on for a terminal, unless NO_COLOR is set.
Style StyleFor(std::FILE* stream);

// Fails if the text could not be written, as on a full disk.
absl::Status Print(std::string_view text);
void PrintError(std::string_view message);
void PrintNotice(std::string_view line);

// Draws on standard error if that is a terminal, and clears itself at the end.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);
  ~ProgressBar() { Clear(); }

  void Draw(size_t done);
  // Call before printing anything else.
  void Clear();

 private:
  size_t total_;
  bool enabled_;
  bool visible_ = false;
};

}  // namespace lanewise
