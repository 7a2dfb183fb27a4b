// Declares commands and their options. Only command_line.cc sees CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}  // namespace CLI

namespace lanewise {

enum class Exit { kSuccess = 0, kRegression = 1, kBadInput = 2, kServiceFailed = 3 };

// `names` is like "-o,--output"; a name with no dash is a positional argument, which is required
// unless it is in brackets.
// `value` names the value in the help. The variables must outlive the command's `Run`.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  // Puts the options that follow under a heading.
  void Group(const std::string& heading) { group_ = heading; }

  void Switch(const std::string& names, bool& into, const std::string& help);
  void Text(const std::string& names, const std::string& value, std::string& into,
            const std::string& help);
  // As a positional argument it takes all that are left; as an option it can be repeated.
  void List(const std::string& names, const std::string& value, std::vector<std::string>& into,
            const std::string& help);
  // The default is the first choice.
  void Choice(const std::string& names, const std::vector<std::string>& choices, std::string& into,
              const std::string& help);
  void Number(const std::string& names, const std::string& value, std::optional<uint32_t>& into,
              uint32_t min, uint32_t max, const std::string& help);

 private:
  CLI::App& app_;
  std::string group_ = "Options";
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Flags& flags) = 0;
  // INVALID_ARGUMENT and NOT_FOUND end with `kBadInput`, and other errors with `kServiceFailed`.
  virtual absl::StatusOr<Exit> Run() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> (*make)();
};

// Runs the command that the arguments name, and returns the exit status.
int RunCommandLine(const std::vector<CommandEntry>& commands, std::vector<std::string> arguments);

}  // namespace lanewise
