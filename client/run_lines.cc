#include "client/run_lines.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/lit_script.h"
#include "proto/llc_options.h"
#include "proto/status.h"
#include "proto/text.h"

namespace lanewise {
namespace {

// An llc command. In this file, the message of an error is the reason why a line is skipped.
struct Llc {
  v1::Options options;
  std::string march;
  std::string input;  // Empty or "-" for standard input.
  bool negated = false;
  bool writes_assembly = true;
  absl::Status problem;
};

absl::Status Skip(const std::string& reason) { return absl::UnimplementedError(ValidText(reason)); }

void AddFeatures(const std::string& features, v1::Options& options) {
  if (!options.mattr().empty() && !features.empty()) options.mutable_mattr()->push_back(',');
  options.mutable_mattr()->append(features);
}

void AddOption(const std::string& name, const std::optional<std::string>& given, Llc& llc) {
  v1::Options& options = llc.options;
  const std::string value = given.value_or("");
  bool on = true;
  const bool is_boolean = !given || absl::SimpleAtob(value, &on);
  uint32_t level = 0;
  if (name == "mtriple") {
    options.set_mtriple(value);
  } else if (name == "mcpu") {
    options.set_mcpu(value);
  } else if (name == "mattr") {
    AddFeatures(value, options);
  } else if (name == "march") {
    llc.march = value;
  } else if (name.starts_with('O') && absl::SimpleAtoi(name.substr(1) + value, &level) &&
             level <= 3) {
    options.set_opt_level(level);
  } else if (name == "global-isel" && is_boolean) {
    options.set_global_isel(on);
  } else if (name == "filetype") {
    llc.writes_assembly &= value == "asm";
  } else if (name == "stop-after" || name == "stop-before" || name == "run-pass" ||
             name == "passes") {
    llc.writes_assembly = false;
  } else if (name == "o" || LlcOptionOnlyPrints(name) ||
             ((name == "verify-machineinstrs" || name == "enable-new-pm") && !on)) {
    return;  // The code is the same without it.
  } else if (std::optional<std::string_view> why = LlcOptionRefusal(name)) {
    llc.problem.Update(Skip("-" + name + ": " + std::string(*why)));
  } else {
    const bool bare = !given || (name == "verify-machineinstrs" && is_boolean);
    options.add_llc_options("-" + name + (bare ? "" : "=" + value));
  }
}

std::optional<Llc> ReadLlc(const LitCommand& command) {
  Llc llc{.input = command.input_file};
  auto word = command.words.begin();
  const auto end = command.words.end();
  if (command.conditional) {
    word = std::find(word, end, "llc");
    llc.problem = Skip("it depends on a %if");
  }
  for (; word != end && (*word == "not" || *word == "--crash"); ++word) {
    llc.negated ^= *word == "not";
  }
  if (word == end || *word != "llc") return std::nullopt;

  llc.options.set_opt_level(2);
  auto is_option = [](const std::string& text) { return text.size() > 1 && text[0] == '-'; };
  for (++word; word != end; ++word) {
    if (!is_option(*word)) {
      if (!llc.input.empty() && *word != "-") llc.problem.Update(Skip("llc's input is unclear"));
      if (*word != "-") llc.input = *word;
      continue;
    }
    const std::string name = ValidText(LlcOptionName(*word));
    std::optional<std::string> value;
    if (const size_t equals = word->find('='); equals != std::string::npos) {
      value = ValidText(word->substr(equals + 1));
    } else if (const auto next = word + 1; next != end) {
      // A value may be the next word, unless that can only be an option or the input.
      const bool is_value = !next->starts_with('-') && !next->starts_with('%');
      if (is_value || name == "o" || name == "mattr") value = ValidText(*++word);
    }
    if (name != "o" && !LlcOptionOnlyPrints(name) && value && value->find('%') != value->npos) {
      llc.problem.Update(Skip("an option has a substitution"));
    }
    AddOption(name, value, llc);
  }
  return llc;
}

// What sed's `s/FROM/TO/` does, if FROM and TO are plain text.
absl::StatusOr<std::string> Substitute(const std::string& script, const std::string& text) {
  std::vector<std::string> parts;
  if (script.size() > 1) parts = absl::StrSplit(script, script[1]);
  if (parts.size() != 4 || parts[0] != "s" || parts[1].empty() ||
      parts[1].find_first_of("\\.*[^$%") != std::string::npos ||
      parts[2].find_first_of("\\&%") != std::string::npos ||
      !(parts[3].empty() || parts[3] == "g")) {
    return Skip("its sed does more than replace plain text");
  }
  std::string result;
  size_t done = 0;
  for (size_t at = text.find(parts[1]); at != std::string::npos;
       at = text.find(parts[1], parts[3] == "g" ? done : text.find('\n', done))) {
    result.append(text, done, at - done).append(parts[2]);
    done = at + parts[1].size();
  }
  return result.append(text, done);
}

// Returns the text that `llc` reads, or nothing if that is the test itself.
absl::StatusOr<std::optional<std::string>> ReadInput(const LitCommand* feeder,
                                                     const std::string& test, Llc& llc) {
  if (llc.input == "%s") return std::nullopt;
  absl::Status other = Skip("llc reads what another program wrote, or another file");
  if (!llc.input.empty() || feeder == nullptr) return other;
  std::vector<std::string> words = feeder->words;
  if (std::erase(words, "%s") != 1 && feeder->input_file != "%s") return other;
  if (words == std::vector<std::string>{"cat"}) return std::nullopt;
  if (words.size() < 2 || words.front() != "sed") return other;
  words.erase(words.begin());
  std::erase(words, "-e");
  std::string text = test;
  for (const std::string& script : words) {
    ASSIGN_OR_RETURN(text, Substitute(script, text));
  }
  llc.options.set_variant(ValidText(absl::StrJoin(words, ";")));
  return text;
}

std::string ModuleTriple(const std::string& text) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "target triple")) continue;
    const std::vector<std::string> parts = absl::StrSplit(line, '"');
    if (parts.size() > 1) return parts[1];
  }
  return "";
}

v1::Options Combine(const Llc& llc, const v1::Options& own) {
  v1::Options options = llc.options;
  if (!llc.march.empty()) options.add_llc_options("-march=" + llc.march);
  options.MergeFrom(own);
  options.set_mattr(llc.options.mattr());
  AddFeatures(own.mattr(), options);
  options.set_as_llc(true);
  // Lines that differ only in order are then the same, and can share an engine.
  std::vector<std::string> sorted(options.llc_options().begin(), options.llc_options().end());
  std::ranges::stable_sort(sorted, {}, LlcOptionName);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  options.mutable_llc_options()->Assign(sorted.begin(), sorted.end());
  return options;
}

v1::Expectation ExpectationOf(const Llc& llc, const LitScript& test) {
  if (!llc.negated && !test.expected_to_fail) return v1::EXPECTATION_UNSPECIFIED;
  // XFAIL says that some command fails, which may be FileCheck or another line's llc.
  const bool certain = test.expected_to_fail ? !llc.negated && test.commands.size() == 1 : true;
  return certain && !test.needs_features ? v1::EXPECTATION_FAILS : v1::EXPECTATION_MAY_FAIL;
}

void Follow(const Input& file, const std::string& text, std::vector<Input>& inputs,
            RunLineCounts& counts) {
  const LitScript test = LitScript::Parse(text);
  const std::string own_triple = ModuleTriple(text);
  std::set<std::string> seen;
  for (const LitCommand& command : test.commands) {
    std::optional<Llc> llc = ReadLlc(command);
    if (!llc) continue;
    const std::string triple = llc->options.mtriple().empty() ? own_triple : llc->options.mtriple();
    const std::string& architecture = llc->march.empty() ? triple : llc->march;
    if (architecture.starts_with("r600")) {
      llc->problem = Skip("it is for R600, which came before GCN");
    } else if (!architecture.starts_with("amdgcn") && !architecture.starts_with("amdgpu")) {
      continue;
    }
    if (!llc->writes_assembly) {
      ++counts.without_assembly;
      continue;
    }
    const bool fed = command.piped && &command != test.commands.data();
    absl::StatusOr<std::optional<std::string>> edited =
        ReadInput(fed ? &command - 1 : nullptr, text, *llc);
    llc->problem.Update(edited.status());
    if (!llc->problem.ok()) {
      ++counts.skipped[std::string(llc->problem.message())];
      continue;
    }
    ++counts.followed;

    Input input{.name = file.name, .options = Combine(*llc, file.options)};
    v1::Options identity = input.options;
    if (identity.mtriple() == own_triple) identity.clear_mtriple();
    if (!seen.insert(identity.SerializeAsString()).second) continue;
    input.options.set_expectation(ExpectationOf(*llc, test));
    input.source = file.source;
    if (*edited) input.source = **std::move(edited);
    inputs.push_back(std::move(input));
  }
}

}  // namespace

std::string RunLineCounts::Text() const {
  int total = followed;
  std::string reasons;
  for (const auto& [reason, count] : skipped) {
    total += count;
    absl::StrAppendFormat(&reasons, "\n  skipped %d: %s", count, reason);
  }
  std::string text = absl::StrFormat("followed %d of %d AMDGPU llc RUN lines that write assembly",
                                     followed, total);
  if (total > 0) absl::StrAppendFormat(&text, " (%.1f%%)", 100.0 * followed / total);
  if (without_assembly > 0) absl::StrAppendFormat(&text, "; %d more write none", without_assembly);
  return text + reasons;
}

std::vector<Input> FollowRunLines(std::span<const Input> tests, RunLineCounts& counts) {
  std::vector<Input> inputs;
  for (const Input& test : tests) {
    const absl::StatusOr<std::string> text = test.Read();
    if (text.ok()) {
      Follow(test, *text, inputs, counts);
    } else {
      inputs.push_back({.name = test.name, .source = text.status(), .options = test.options});
    }
  }
  return inputs;
}

}  // namespace lanewise
