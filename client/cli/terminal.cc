#include "client/cli/terminal.h"

#include <re2/re2.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "absl/strings/str_format.h"
#include "client/environment.h"
#include "proto/text.h"

namespace lanewise {
namespace {

bool IsTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && Environment("TERM") != "dumb";
}

// One may have been typed in place of a file or an address, and a CI's log keeps errors.
std::string WithoutSecrets(std::string text) {
  RE2::GlobalReplace(&text, "lw_[0-9a-f]{64}", "lw_…");
  RE2::GlobalReplace(&text, R"(://\S*@)", "://…@");
  return text;
}

}  // namespace

Style StyleFor(std::FILE* stream) {
  return {.color = IsTerminal(stream) && Environment("NO_COLOR").empty()};
}

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::InternalError(absl::StrFormat("cannot write the output: %s", std::strerror(errno)));
}

void PrintError(std::string_view message) {
  const Style style = StyleFor(stderr);
  PrintNotice("lanewise: " + style.Paint(Tone::kBad, "error:") + " " +
              style.Paint(Tone::kPlain, WithoutSecrets(ValidText(message))));
}

void PrintNotice(std::string_view line) { absl::FPrintF(stderr, "%s\n", line); }

ProgressBar::ProgressBar(size_t total) : total_(total), enabled_(total > 0 && IsTerminal(stderr)) {
  Draw(0);
}

void ProgressBar::Draw(size_t done) {
  if (!enabled_) return;
  constexpr size_t kWidth = 30;
  absl::FPrintF(stderr, "\r[%-*s] %d/%s", kWidth, std::string(kWidth * done / total_, '='), done,
                Count(total_, "module"));
  visible_ = true;
}

void ProgressBar::Clear() {
  if (std::exchange(visible_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace lanewise
