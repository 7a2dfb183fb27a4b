// Text for a terminal.
#pragma once

#include <string>
#include <string_view>

#include "lanewise/v1/analysis.pb.h"

namespace lanewise {

enum class Tone { kPlain, kBold, kDim, kGood, kWarning, kBad };

struct Style {
  // `text` in a colour, if colour is on. Control characters other than tabs and newlines are
  // written as \XX, so that a name from a module cannot command the terminal.
  std::string Paint(Tone tone, std::string_view text) const;

  bool color = false;
};

// Like `Style::Paint`, but with no colour and on one line.
std::string OneLine(std::string_view text);

// "blur.hip:12", or empty if the place is not known.
std::string FileAndLine(const v1::Location& location);

}  // namespace lanewise
