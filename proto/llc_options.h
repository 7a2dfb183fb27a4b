// Which of llc's options an engine can honour.
#pragma once

#include <optional>
#include <string_view>

namespace lanewise {

// "name", from "-name", "--name" or "-name=value".
std::string_view LlcOptionName(std::string_view option);

// Whether the option of this name only has llc print something more, or print the same code in
// another way.
bool LlcOptionOnlyPrints(std::string_view name);

// Why the option of this name may not be in `Options.llc_options`, whatever the LLVM.
std::optional<std::string_view> LlcOptionRefusal(std::string_view name);

}  // namespace lanewise
