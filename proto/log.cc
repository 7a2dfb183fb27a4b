#include "proto/log.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"

namespace lanewise {
namespace {

// A line must fit in what a pipe takes at once.
constexpr size_t kMaxFieldBytes = 400;

std::atomic<bool> enabled = false;

}  // namespace

void EnableLog() { enabled = true; }

void Log(Level level, std::string_view event, std::initializer_list<LogField> fields) {
  pollfd sink = {.fd = STDERR_FILENO, .events = POLLOUT};
  if (!enabled || poll(&sink, 1, 0) != 1 || sink.revents != POLLOUT) return;
  constexpr std::array kLevels = {"info", "warning", "error"};
  nlohmann::ordered_json line = {
      {"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone())},
      {"level", kLevels[static_cast<size_t>(level)]},
      {"event", event}};
  for (const auto& [name, value] : fields) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      line[name] = text->substr(0, kMaxFieldBytes);
    } else {
      line[name] = std::get<int64_t>(value);
    }
  }
  std::fputs((line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n").c_str(),
             stderr);
}

}  // namespace lanewise
