// The log of a server or a worker: one JSON object on each line of standard error.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace lanewise {

enum class Level : uint8_t { kInfo, kWarning, kError };

using LogField = std::pair<const char*, std::variant<int64_t, std::string>>;

// Nothing is logged until this is called, so the embedded service is silent.
void EnableLog();

// A line is dropped if no one reads the log, since work must not wait for it.
void Log(Level level, std::string_view event, std::initializer_list<LogField> fields);

}  // namespace lanewise
