#include "server/module_job.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "proto/expectation.h"
#include "proto/notes.h"
#include "server/tracking/identity.h"

namespace lanewise {
namespace {

// A module that cannot be split is compiled anew for each function that kills its engine.
constexpr int kMaxWholeModuleRetries = 32;

bool IsRepeatable(const v1::Error& error) {
  return error.kind() != v1::Error::KIND_TIME_LIMIT &&
         error.kind() != v1::Error::KIND_MEMORY_LIMIT && error.kind() != v1::Error::KIND_CRASH &&
         error.kind() != v1::Error::KIND_SERVICE;
}

// What was known of a function before codegen.
storage::FunctionRecord AnalysisOnly(const engine::FunctionUpdate* first, const v1::Error& error) {
  const engine::FunctionUpdate& update =
      first != nullptr ? *first : engine::FunctionUpdate::default_instance();
  storage::FunctionRecord record{.summary = update.summary(),
                                 .detail = storage::Blob::Compress(update.detail())};
  *record.summary.mutable_error() = error;
  return record;
}

}  // namespace

bool ModuleJob::IsWellFormed(const engine::Plan& plan) {
  const uint32_t count = plan.functions_size();
  return plan.lines().functions_size() == plan.functions_size() &&
         std::ranges::all_of(plan.functions(), [&](const engine::PlannedFunction& function) {
           return std::ranges::all_of(function.callees(), [&](uint32_t i) { return i < count; });
         });
}

ModuleJob::ModuleJob(engine::Plan plan)
    : plan_(std::move(plan)), assigned_(plan_.functions_size()), results_(plan_.functions_size()) {
  for (const engine::PlannedFunction& function : plan_.functions()) {
    callees_.emplace_back(function.callees().begin(), function.callees().end());
    costs_.push_back(function.cost());
    unresolved_ += function.selected() ? 1 : 0;
  }
  callers_ = Reversed(callees_);
}

uint64_t ModuleJob::Cost(const engine::CompileWork& work) const {
  uint64_t cost = 0;
  for (uint32_t function : work.kept()) cost += costs_[function];
  return cost;
}

uint64_t ModuleJob::TotalCost() const {
  return std::accumulate(costs_.begin(), costs_.end(), uint64_t{0});
}

std::vector<uint32_t> ModuleJob::Open() const {
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < results_.size(); ++i) {
    if (plan_.functions(i).selected() && !results_[i] && !assigned_[i]) open.push_back(i);
  }
  return open;
}

std::vector<engine::CompileWork> ModuleJob::Assign(std::span<const uint32_t> functions, Load load) {
  if (functions.empty()) return {};
  for (uint32_t function : functions) assigned_[function] = true;
  if (NeedsWholeModule(functions)) return {MakeWork(functions)};
  std::vector<engine::CompileWork> tasks;
  for (const std::vector<uint32_t>& part : Partition(callees_, costs_, functions, load)) {
    tasks.push_back(MakeWork(part));
  }
  return tasks;
}

bool ModuleJob::NeedsWholeModule(std::span<const uint32_t> functions) const {
  return std::ranges::any_of(functions,
                             [&](uint32_t i) { return plan_.functions(i).needs_whole_module(); });
}

engine::CompileWork ModuleJob::MakeWork(std::span<const uint32_t> wanted) const {
  std::vector<uint32_t> kept(wanted.begin(), wanted.end());
  if (NeedsWholeModule(wanted)) {
    for (uint32_t i = 0; i < callees_.size(); ++i) {
      if (!failures_.contains(i)) kept.push_back(i);
    }
  }
  kept = Reachable(callees_, kept);
  engine::CompileWork work;
  work.mutable_wanted()->Add(wanted.begin(), wanted.end());
  work.mutable_kept()->Add(kept.begin(), kept.end());
  return work;
}

// The code of a caller depends on its callees'.
void ModuleJob::Fail(uint32_t function, const v1::Error& error) {
  if (!first_failure_ || function < *first_failure_) first_failure_ = function;
  failures_[function] = error;
  const v1::Error inherited = MakeError(
      error.kind(), absl::StrFormat("needs @%s, which failed: %s",
                                    plan_.functions(function).heading().name(), error.message()));
  for (uint32_t caller : Reachable(callers_, {&function, 1}))
    failures_.try_emplace(caller, inherited);
}

ModuleJob::Settlement ModuleJob::Settle(const engine::CompileWork& work,
                                        const engine::Outcome& outcome, FunctionRecords records) {
  Settlement settlement;
  if (outcome.has_failure()) {
    settlement.retries = Recover(work, outcome);
  } else {
    for (uint32_t function : work.kept()) {
      auto record = records.find(function);
      if (record != records.end() && record->second.summary.has_error()) {
        Fail(function, record->second.summary.error());
      }
    }
    for (uint32_t function : work.wanted()) {
      if (records.contains(function)) continue;
      Fail(function, MakeError(v1::Error::KIND_SERVICE, "the engine gave no result"));
    }
  }

  std::map<uint32_t, const engine::FunctionUpdate*> first;
  for (const engine::FunctionUpdate& update : outcome.updates())
    first.emplace(update.function(), &update);
  for (uint32_t function : work.wanted()) {
    auto failure = failures_.find(function);
    auto record = records.find(function);
    if (record != records.end() &&
        (failure == failures_.end() || record->second.summary.has_error())) {
      // A failure's message may quote lines, which its key does not cover.
      if (failure == failures_.end()) record->second.key = Key(function);
      settlement.records.insert(records.extract(record));
    } else if (failure != failures_.end()) {
      settlement.records[function] = AnalysisOnly(first[function], failure->second);
    }
  }
  return settlement;
}

std::vector<engine::CompileWork> ModuleJob::Recover(const engine::CompileWork& work,
                                                    const engine::Outcome& outcome) {
  const v1::Error& error = outcome.failure();
  const uint32_t suspect = outcome.suspect();
  const bool has_suspect =
      outcome.has_suspect() && std::ranges::binary_search(work.kept(), suspect);
  const bool whole =
      NeedsWholeModule({work.wanted().data(), static_cast<size_t>(work.wanted_size())});
  // Time and memory add up over a task, so the function that reaches the limit may be innocent.
  const bool own_fault =
      error.kind() == v1::Error::KIND_CODEGEN || error.kind() == v1::Error::KIND_CRASH;
  const bool certain =
      has_suspect &&
      (own_fault || std::ssize(Reachable(callees_, {&suspect, 1})) == work.kept_size());
  if (certain) Fail(suspect, error);

  std::vector<uint32_t> rest;
  std::ranges::copy_if(work.wanted(), std::back_inserter(rest),
                       [&](uint32_t function) { return !failures_.contains(function); });
  if (rest.empty()) return {};
  if (whole && certain && ++whole_module_retries_ <= kMaxWholeModuleRetries)
    return {MakeWork(rest)};
  if (whole || outcome.hopeless() || (!certain && work.wanted_size() == 1)) {
    const v1::Error shared =
        !certain
            ? error
            : MakeError(error.kind(), "not compiled, because too many others in its module failed");
    for (uint32_t function : rest) failures_[function] = shared;
    if (!first_failure_) first_failure_ = rest.front();
    return {};
  }

  std::vector<engine::CompileWork> retries;
  if (has_suspect && std::erase(rest, suspect) != 0) retries.push_back(MakeWork({&suspect, 1}));
  // Halving keeps the work near linear when many functions fail.
  const std::span<const uint32_t> all(rest);
  for (auto half : {all.first(all.size() / 2), all.subspan(all.size() / 2)}) {
    if (!half.empty()) retries.push_back(MakeWork(half));
  }
  return retries;
}

void ModuleJob::Resolve(uint32_t function, storage::FunctionResultId result, bool compiled) {
  results_[function] = result;
  --unresolved_;
  compiled_ += compiled ? 1 : 0;
}

storage::ModuleRecord ModuleJob::Finish(const v1::Options& options, const std::string& key) const {
  storage::ModuleRecord result{.headings = plan_.module()};
  result.headings.clear_functions();
  *result.lines.mutable_files() = plan_.lines().files();
  int failed = 0;
  for (uint32_t i = 0; i < results_.size(); ++i) {
    if (!results_[i]) continue;
    *result.headings.add_functions() = plan_.functions(i).heading();
    *result.lines.add_functions() = plan_.lines().functions(i);
    result.functions.push_back(*results_[i]);
    failed += failures_.contains(i) ? 1 : 0;
  }
  if (failed > 0) {
    const v1::Error& error = failures_.at(*first_failure_);
    *result.headings.mutable_error() = MakeError(
        error.kind(),
        absl::StrFormat("@%s: %s%s", plan_.functions(*first_failure_).heading().name(),
                        error.message(),
                        failed > 1 ? absl::StrFormat(" (%d functions failed)", failed) : ""));
  }
  if (IsRepeatable(result.headings.error()) &&
      std::ranges::all_of(failures_,
                          [](const auto& entry) { return IsRepeatable(entry.second); })) {
    result.key = key;
  }
  ApplyExpectation(options.expectation(), result.headings);
  result.configuration = ConfigurationOf(result.headings, options);
  result.identities = FunctionIdentities(result.headings, options);
  return result;
}

}  // namespace lanewise
