#include "client/lit_script.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace lanewise {
namespace {

// Splits one line of lit's shell into commands.
class Shell {
 public:
  explicit Shell(absl::string_view line) : rest_(line) {}

  void AppendCommands(std::vector<LitCommand>& commands) {
    const bool conditional = absl::StrContains(rest_, "%if ");
    LitCommand command{.conditional = conditional};
    auto finish = [&](bool piped) {
      if (!command.words.empty()) commands.push_back(std::move(command));
      command = {.piped = piped, .conditional = conditional};
    };
    while (SkipSpace()) {
      if (Take("&&") || Take("||") || Take(";")) {
        finish(/*piped=*/false);
      } else if (Take("|&") || Take("|")) {
        finish(/*piped=*/true);
      } else if (Take("<")) {
        command.input_file = Word();
      } else if (Take("2>") || Take("1>") || Take("&>") || Take(">")) {
        if (!Take(">")) Take("&");
        Word();
      } else if (!Take("&")) {
        command.words.push_back(Word());
      }
    }
    finish(/*piped=*/false);
  }

 private:
  bool Take(absl::string_view text) { return absl::ConsumePrefix(&rest_, text); }

  bool SkipSpace() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return !rest_.empty();
  }

  std::string Word() {
    SkipSpace();
    std::string word;
    char quote = 0;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_.front();
      if (quote == 0 && (absl::ascii_isspace(c) || absl::StrContains("|&;<>", c))) break;
      const bool escapes = c == '\\' && rest_.size() > 1 &&
                           (quote == 0 || (quote == '"' && absl::StrContains("\"\\", rest_[1])));
      if (escapes) {
        rest_.remove_prefix(1);
        word += rest_.front();
      } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
        quote = quote == 0 ? c : 0;
      } else {
        word += c;
      }
    }
    return word;
  }

  absl::string_view rest_;
};

// Like lit, finds a keyword anywhere in a line.
std::optional<absl::string_view> After(absl::string_view line, absl::string_view keyword) {
  const size_t at = line.find(keyword);
  if (at == absl::string_view::npos) return std::nullopt;
  return absl::StripAsciiWhitespace(line.substr(at + keyword.size()));
}

}  // namespace

LitScript LitScript::Parse(std::string_view text) {
  LitScript test;
  std::string continued;
  for (absl::string_view line : absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    if (std::optional<absl::string_view> part = After(line, "RUN:")) {
      const bool goes_on = absl::ConsumeSuffix(&*part, "\\");
      continued.append(part->data(), part->size()).push_back(' ');
      if (!goes_on) Shell(std::exchange(continued, "")).AppendCommands(test.commands);
    } else if (std::optional<absl::string_view> conditions = After(line, "XFAIL:")) {
      for (absl::string_view condition : absl::StrSplit(*conditions, ',')) {
        test.expected_to_fail |= absl::StripAsciiWhitespace(condition) == "*";
      }
    } else if (After(line, "REQUIRES:")) {
      test.needs_features = true;
    } else if (After(line, "END.") == "") {
      break;
    }
  }
  Shell(continued).AppendCommands(test.commands);
  return test;
}

}  // namespace lanewise
