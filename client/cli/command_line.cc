#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/terminal.h"
#include "proto/version.h"

namespace lanewise {
namespace {

// llc's long options have one dash, and -O may have an equals sign.
void RespellLlcOptions(std::vector<std::string>& arguments) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"-mcpu", "-mtriple", "-mattr", "-global-isel", "-filetype", "-verify-machineinstrs"});
  for (size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    std::string& argument = arguments[i];
    if (argument == "--llc-option") {
      ++i;
    } else if (argument.starts_with("-O=")) {
      argument.erase(2, 1);
    } else if (std::ranges::count(kNames, argument.substr(0, argument.find('='))) != 0) {
      argument.insert(0, "-");
    }
  }
}

// Adds an option that takes a value.
template <typename T>
CLI::Option* Add(CLI::App& app, const std::string& names, T& into, const std::string& help,
                 const std::string& value, const std::string& group) {
  const bool optional = names.starts_with('[');
  CLI::Option* option =
      app.add_option(optional ? names.substr(1, names.size() - 2) : names, into, help);
  option->type_name(value);
  return option->get_positional() ? option->required(!optional) : option->group(group);
}

int Fail(const std::string& message, Exit exit) {
  PrintError(message);
  return static_cast<int>(exit);
}

}  // namespace

void Flags::Switch(const std::string& names, bool& into, const std::string& help) {
  app_.add_flag(names, into, help)->group(group_);
}

void Flags::Text(const std::string& names, const std::string& value, std::string& into,
                 const std::string& help) {
  // Given twice, one of the two would be dropped without a word, so that is an error.
  Add(app_, names, into, help, value, group_);
}

void Flags::List(const std::string& names, const std::string& value, std::vector<std::string>& into,
                 const std::string& help) {
  CLI::Option* option = Add(app_, names, into, help, value, group_);
  option->allow_extra_args(option->get_positional());
}

void Flags::Choice(const std::string& names, const std::vector<std::string>& choices,
                   std::string& into, const std::string& help) {
  into = choices.front();
  Add(app_, names, into, help, absl::StrJoin(choices, "|"), group_)
      ->take_last()
      ->check(CLI::IsMember(choices).description(""));
}

void Flags::Number(const std::string& names, const std::string& value,
                   std::optional<uint32_t>& into, uint32_t min, uint32_t max,
                   const std::string& help) {
  auto set = [=, &into](const std::string& text) {
    uint32_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < min || number > max) {
      throw CLI::ValidationError(
          names, absl::StrFormat("\"%s\" is not a whole number from %d to %d", text, min, max));
    }
    into = number;
  };
  app_.add_option_function<std::string>(names, set, help)
      ->type_name(value)
      ->group(group_)
      ->take_last();
}

int RunCommandLine(const std::vector<CommandEntry>& commands, std::vector<std::string> arguments) {
  CLI::App app("What is divergent in an AMD GPU kernel, why, and what it costs.", "lanewise");
  app.set_version_flag("--version", std::string("lanewise ") + kVersion);
  app.require_subcommand(1);
  app.get_formatter()->column_width(34);
  std::unique_ptr<Command> command;
  for (const CommandEntry& entry : commands) {
    CLI::App* sub = app.add_subcommand(entry.name, entry.summary);
    if (arguments.empty() || arguments.front() != entry.name) continue;
    command = entry.make();
    Flags flags(*sub);
    command->Declare(flags);
  }
  if (command == nullptr && !arguments.empty() && !arguments.front().starts_with('-')) {
    return Fail("there is no command \"" + arguments.front() + "\": see lanewise --help",
                Exit::kBadInput);
  }

  RespellLlcOptions(arguments);
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    return Fail(std::string(error.what()) + " (see --help)", Exit::kBadInput);
  }
  if (command == nullptr)
    return Fail("the command comes first: see lanewise --help", Exit::kBadInput);

  const absl::StatusOr<Exit> exit = command->Run();
  if (exit.ok()) return static_cast<int>(*exit);
  const bool callers_fault =
      absl::IsInvalidArgument(exit.status()) || absl::IsNotFound(exit.status());
  return Fail(std::string(exit.status().message()),
              callers_fault ? Exit::kBadInput : Exit::kServiceFailed);
}

}  // namespace lanewise
