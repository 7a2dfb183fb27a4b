#include "client/report/explanation.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/table.h"
#include "proto/findings.h"

namespace lanewise {
namespace {

// A longer chain is printed with its runs of plain operands folded.
constexpr int kMaxUnfoldedSteps = 30;

bool IsDivergent(const v1::Value& value) { return value.uniformity() == v1::UNIFORMITY_DIVERGENT; }

class Listing {
 public:
  struct Entry {
    const v1::Value* value = nullptr;
    bool is_branch = false;
  };

  explicit Listing(const v1::FunctionResult& function) : function_(function) {
    for (const v1::Value& value : function.values()) Add({&value, false});
    for (const v1::Value& branch : function.branches()) Add({&branch, true});
  }

  const std::vector<Entry>& entries() const { return entries_; }

  Entry Find(const std::string& name, bool is_branch) const {
    auto found = by_name_.find(std::pair(name, is_branch));
    return found == by_name_.end() ? Entry{} : found->second;
  }

  Entry Next(Entry entry) const {
    if (!IsDivergent(*entry.value)) return {};
    const v1::Cause& cause = entry.value->cause();
    return cause.has_branch() ? Find(cause.branch(), true) : Find(cause.operand(), false);
  }

  v1::Explanation Explain(Entry entry) const {
    v1::Explanation explanation;
    explanation.set_function(function_.name());
    // The bound keeps a faulty server from making the chain endless.
    for (Entry next = entry;
         next.value != nullptr && std::ssize(entries_) > explanation.chain_size();
         next = Next(next)) {
      v1::Explanation::Step& step = *explanation.add_chain();
      *step.mutable_value() = *next.value;
      step.set_is_branch(next.is_branch);
      step.set_reason(next.value->has_cause() ? CauseText(next.value->cause())
                                              : "nothing divergent reaches it");
    }
    const std::string& name = entry.value->name();
    for (const v1::Load& load : function_.loads()) {
      if (load.value().name() == name && load.value().stage() == stage_) {
        *explanation.mutable_load() = load;
      }
    }
    for (const v1::Finding& finding : function_.findings()) {
      if (finding.value() == name && finding.stage() == stage_)
        *explanation.add_findings() = finding;
    }
    return explanation;
  }

 private:
  void Add(Entry entry) {
    entries_.push_back(entry);
    by_name_.try_emplace({entry.value->name(), entry.is_branch}, entry);
  }

  const v1::FunctionResult& function_;
  v1::Stage stage_ = function_.listed_stage();
  std::vector<Entry> entries_;
  absl::flat_hash_map<std::pair<std::string, bool>, Entry> by_name_;
};

bool IsAt(const v1::Location& location, std::string_view file, uint32_t line) {
  auto ends_with_path = [](std::string_view whole, std::string_view end) {
    return whole == end || (whole.ends_with(end) && whole[whole.size() - end.size() - 1] == '/');
  };
  return location.line() == line &&
         (ends_with_path(location.file(), file) || ends_with_path(file, location.file()));
}

void ExplainLineIn(const v1::FunctionResult& function, std::string_view file, uint32_t line,
                   v1::Explanations& explanations) {
  const Listing listing(function);
  std::vector<Listing::Entry> on_line;
  absl::flat_hash_set<const v1::Value*> in_a_chain;
  for (Listing::Entry entry : listing.entries()) {
    if (!IsAt(entry.value->location(), file, line)) continue;
    on_line.push_back(entry);
    do {
      entry = listing.Next(entry);
    } while (entry.value != nullptr && in_a_chain.insert(entry.value).second);
  }
  // A barrier is no value, and is explained by the branch above it.
  for (const v1::Finding& finding : function.findings()) {
    if (!on_line.empty() || !IsAt(finding.location(), file, line)) continue;
    const Listing::Entry branch = listing.Find(finding.related().name(), /*is_branch=*/true);
    if (branch.value == nullptr || finding.related().stage() != function.listed_stage()) continue;
    v1::Explanation& explanation = *explanations.add_explanations() = listing.Explain(branch);
    explanation.clear_findings();
    *explanation.add_findings() = finding;
  }
  const int before = explanations.explanations_size();
  for (Listing::Entry entry : on_line) {
    if (in_a_chain.contains(entry.value)) continue;
    v1::Explanation explanation = listing.Explain(entry);
    const bool is_last_chance =
        entry.value == on_line.back().value && explanations.explanations_size() == before;
    if (entry.value->has_cause() || !explanation.findings().empty() || is_last_chance) {
      *explanations.add_explanations() = std::move(explanation);
    }
  }
}

std::string InParentheses(const v1::Location& location) {
  const std::string place = FileAndLine(location);
  return place.empty() ? "" : " (" + place + ")";
}

void AppendSteps(const v1::Explanation& explanation, const Style& style, std::string& out) {
  const auto& chain = explanation.chain();
  auto is_plain = [&](int index) {
    return chain[index].value().cause().kind() == v1::Cause::KIND_OPERAND;
  };
  Table table({{}, {}, {}});
  int folded = 0;
  for (int index = 1; index < chain.size(); ++index) {
    const v1::Explanation::Step& step = chain[index];
    // The row above names the branch, and the row below is its condition.
    if (step.is_branch() && is_plain(index)) continue;
    if (chain.size() > kMaxUnfoldedSteps && index > 1 && index + 1 < chain.size() &&
        is_plain(index - 1) && is_plain(index) && is_plain(index + 1)) {
      ++folded;
      continue;
    }
    if (folded > 0) {
      table.AddRow({{"…"}, {absl::StrCat(std::exchange(folded, 0), " more"), Tone::kDim}, {}});
    }
    table.AddRow({{step.value().name(), Tone::kBold},
                  {(step.is_branch() ? "its branch: " : "") + step.reason()},
                  {FileAndLine(step.value().location()), Tone::kDim}});
  }
  table.AppendTo(out, style);
}

}  // namespace

absl::StatusOr<v1::Explanations> ExplainValue(const v1::ModuleResult& module, std::string name) {
  if (!name.starts_with('%')) name.insert(0, "%");
  v1::Explanations explanations;
  for (const v1::FunctionResult& function : module.functions()) {
    const Listing listing(function);
    Listing::Entry entry = listing.Find(name, /*is_branch=*/false);
    if (entry.value == nullptr) entry = listing.Find(name, /*is_branch=*/true);
    if (entry.value != nullptr) *explanations.add_explanations() = listing.Explain(entry);
  }
  if (!explanations.explanations().empty()) return explanations;
  return absl::NotFoundError(
      "there is no value or branch " + name +
      " at this stage: lanewise analyze --values, with the same --stage, lists them");
}

absl::StatusOr<v1::Explanations> ExplainLine(const v1::ModuleResult& module, std::string_view file,
                                             uint32_t line) {
  v1::Explanations explanations;
  bool has_lines = false;
  for (const v1::FunctionResult& function : module.functions()) {
    has_lines |= function.has_location();
    if (function.reached()) ExplainLineIn(function, file, line, explanations);
  }
  if (!explanations.explanations().empty()) return explanations;
  return absl::NotFoundError(
      has_lines ? absl::StrFormat("no value comes from %s:%d: lanewise analyze --values lists them "
                                  "with their lines",
                                  std::string(file), line)
                : module.name() +
                      " has no line tables: build it with -gline-tables-only, or name "
                      "a function and a value");
}

std::string ExplanationText(const v1::Explanation& explanation, const Style& style) {
  const v1::Explanation::Step& first = explanation.chain(0);
  const v1::Value& value = first.value();
  std::string out = absl::StrCat(first.is_branch() ? "the branch at the end of " : "",
                                 style.Paint(Tone::kBold, OneLine(value.name())), " is ",
                                 IsDivergent(value) ? style.Paint(Tone::kWarning, "divergent")
                                                    : style.Paint(Tone::kGood, "uniform"),
                                 ": ", OneLine(first.reason()),
                                 style.Paint(Tone::kDim, InParentheses(value.location())), "\n");
  AppendSteps(explanation, style, out);
  if (value.lane_mask()) out += "It is a lane mask.\n";
  if (value.has_disagreement()) {
    absl::StrAppend(&out, "LLVM calls it ", IsDivergent(value) ? "uniform" : "divergent", ".\n");
  }
  // The chain has said it all if the address is divergent.
  const v1::Load& load = explanation.load();
  if (explanation.has_load() && load.reason() != v1::Load::REASON_DIVERGENT_ADDRESS) {
    absl::StrAppend(&out, "It ", OneLine(LoadText(load)),
                    style.Paint(Tone::kDim, InParentheses(load.clobber().location())), ".\n");
  }
  for (const v1::Finding& finding : explanation.findings()) {
    if (finding.rule() == RuleName(Rule::kUniformLoadNotScalar)) continue;
    absl::StrAppend(&out, style.Paint(Tone::kWarning, finding.rule()), ": ",
                    OneLine(finding.message()), "\n");
  }
  return out;
}

std::string LoadText(const v1::Load& load) {
  switch (load.outcome()) {
    case v1::Load::OUTCOME_SCALAR:
      return "becomes a scalar load";
    case v1::Load::OUTCOME_VECTOR:
      return "is not a scalar load, because " + load.explanation();
    default:
      return "has no load of its own in the machine code";
  }
}

std::string CauseText(const v1::Cause& cause) {
  switch (cause.kind()) {
    case v1::Cause::KIND_OPERAND:
      return "operand " + cause.operand() + " is divergent";
    case v1::Cause::KIND_ADDRESS:
      return "loaded from a divergent address";
    case v1::Cause::KIND_JOIN:
      return "joins the divergent branch at the end of " + cause.branch();
    case v1::Cause::KIND_TEMPORAL:
      return absl::StrFormat(
          "uses %s outside the loop at %s, which lanes leave in different iterations at the end of "
          "%s",
          cause.operand(), cause.cycle(), cause.branch());
    case v1::Cause::KIND_IRREDUCIBLE:
      return absl::StrFormat(
          "is in the irreducible cycle at %s, which lanes enter apart from the end of %s",
          cause.cycle(), cause.branch());
    case v1::Cause::KIND_INVARIANT:
      return absl::StrFormat(
          "lanes leave the loop at %s in different iterations, but %s is the same in all of them",
          cause.cycle(), cause.operand());
    case v1::Cause::KIND_SAME_INCOMING:
      return absl::StrFormat(
          "joins the divergent branch at the end of %s, but each path brings the same value",
          cause.branch());
    case v1::Cause::KIND_INSIDE_CYCLE:
      return absl::StrFormat(
          "only inside the loop at %s, since lanes leave it in different iterations at the end of "
          "%s",
          cause.cycle(), cause.branch());
    default:
      return cause.detail();
  }
}

}  // namespace lanewise
