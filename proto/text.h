// Text for the `string` fields of messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise {

// Returns `bytes` as valid UTF-8, with each byte that is not written as \XX, the way IR escapes it.
// Names, paths and diagnostics can hold any bytes, and gRPC drops a message that has invalid text.
std::string ValidText(std::string_view bytes);

// In `pattern`, * stands for any text and ? for any byte.
bool MatchesPattern(std::string_view pattern, const std::string& text);

// What people may call a function: its demangled name, with or without the return type, each
// scope, the template arguments and the parameters. Those that leave out more of the start come
// later.
std::vector<std::string_view> ShortNames(std::string_view demangled);
// Only a pattern that names a scope can match an inner one: "test_*" is not for a::test_b::f().
bool MatchesShortName(std::string_view pattern, std::string_view demangled);

// For a part of a URL. Bytes in `except` stay as they are.
std::string PercentEncoded(std::string_view text, std::string_view except = "");

// "1 kernel", "2 kernels".
std::string Count(size_t number, std::string_view noun);

}  // namespace lanewise
