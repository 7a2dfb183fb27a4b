#include "server/tracking/function_changes.h"

#include <algorithm>
#include <deque>

#include "proto/metrics.h"
#include "proto/text.h"
#include "server/tracking/causes.h"
#include "server/tracking/identity.h"
#include "server/tracking/isa_diff.h"
#include "server/tracking/value_changes.h"

namespace lanewise {
namespace {

using Change = v1::FunctionChange;

constexpr uint32_t kDefaultListed = 100;
constexpr uint32_t kDefaultContext = 3;

// A function on one side, or nothing if `module` is null.
struct Place {
  const storage::RunModule* module = nullptr;
  const storage::ModuleReader* reader = nullptr;
  std::optional<size_t> position;  // None for the module as a whole.

  const storage::ModuleReader::Function& stored() const { return reader->functions()[*position]; }

  v1::FunctionResult Load(v1::View view) const {
    if (position) return reader->Load(*position, view);
    v1::FunctionResult whole;
    // One in which something compiled has not failed as a whole.
    if (module != nullptr && module->failed && module->counted_functions == 0) {
      *whole.mutable_error() = reader->headings().error();
    }
    return whole;
  }

  v1::FunctionId Id() const {
    v1::FunctionId id;
    id.set_module(module->name);
    id.set_configuration(module->configuration.label);
    if (position) id.set_function(stored().identity);
    return id;
  }
};

struct Entry {
  Place before;
  Place after;
  Change change;
  double weight = 0;  // The largest relative change of a metric.
};

class Comparer {
 public:
  Comparer(storage::Connection& db, const Gate& gate, const v1::CompareRequest& request,
           v1::Comparison& comparison)
      : db_(db),
        gate_(gate),
        request_(request),
        comparison_(comparison),
        counts_(*comparison.mutable_counts()),
        totals_(Metric::All().size()) {}

  void AddModules(const ModulePair& pair) {
    if (pair.before != nullptr && pair.after != nullptr &&
        pair.before->result == pair.after->result && !pair.after->failed) {
      counts_.set_compared(counts_.compared() + pair.after->counted_functions);
      matched_ |= pair.after->counted_functions > 0;
      AddToTotals(pair.after->totals, pair.after->totals, nullptr);
      return;
    }
    const Place before = Open(pair.before);
    const Place after = Open(pair.after);
    // A module that did not get as far as having functions stands for them all.
    auto is_broken = [](const Place& side) {
      return side.module != nullptr && side.module->failed && side.reader->functions().empty();
    };
    if (is_broken(after) || (is_broken(before) && after.module == nullptr)) {
      matched_ |= after.module != nullptr && before.module != nullptr &&
                  before.module->counted_functions > 0;
      return AddFunctions(before, after);
    }
    if (is_broken(before) && !after.module->failed) AddFunctions(before, after);

    absl::flat_hash_map<std::string_view, size_t> old_positions;
    for (size_t i = 0; before.module != nullptr && i < before.reader->functions().size(); ++i) {
      old_positions[before.reader->functions()[i].identity] = i;
    }
    for (size_t i = 0; after.module != nullptr && i < after.reader->functions().size(); ++i) {
      auto was = old_positions.extract(after.reader->functions()[i].identity);
      // What fails in a module that failed before is not new.
      const Place earlier = was                 ? Place{before.module, before.reader, was.mapped()}
                            : is_broken(before) ? before
                                                : Place();
      AddFunctions(earlier, {after.module, after.reader, i});
    }
    for (size_t i = 0; !old_positions.empty() && i < before.reader->functions().size(); ++i) {
      if (old_positions.contains(before.reader->functions()[i].identity)) {
        AddFunctions({before.module, before.reader, i}, {});
      }
    }
  }

  bool Finish() {
    for (size_t i = 0; i < totals_.size(); ++i) {
      if (!totals_[i]) continue;
      totals_[i]->set_metric(Metric::All()[i].name());
      *comparison_.add_totals() = *totals_[i];
    }
    std::vector<Entry*> order;
    order.reserve(entries_.size());
    for (Entry& entry : entries_) order.push_back(&entry);
    std::ranges::stable_sort(order, std::greater(), [](const Entry* entry) {
      return std::tuple(!entry->change.violations().empty(), entry->change.has_error(),
                        entry->weight);
    });
    uint32_t room = request_.has_max_functions() ? request_.max_functions() : kDefaultListed;
    for (Entry* entry : order) {
      const bool violates = !entry->change.violations().empty();
      if (!violates && room == 0) {
        comparison_.set_unlisted_functions(comparison_.unlisted_functions() + 1);
        continue;
      }
      room -= violates ? 0 : 1;
      if (violates || request_.with_flips() || request_.with_isa_diff()) AddDetails(*entry);
      *comparison_.add_functions() = std::move(entry->change);
    }
    return matched_;
  }

 private:
  Place Open(const storage::RunModule* module) {
    if (module == nullptr) return {};
    return {.module = module, .reader = &readers_.emplace_back(db_, module->result)};
  }

  void AddFunctions(const Place& before, const Place& after) {
    const v1::FunctionResult now = after.Load(v1::VIEW_SUMMARY);
    const bool both = before.position && after.position;
    if (both && before.stored().result == after.stored().result && !now.has_error()) {
      if (!now.reached()) return;
      counts_.set_compared(counts_.compared() + 1);
      matched_ = true;
      const v1::Metrics metrics = EffectiveMetrics(now.metrics());
      return AddToTotals(metrics, metrics, nullptr);
    }
    const v1::FunctionResult was = before.Load(v1::VIEW_SUMMARY);
    const v1::FunctionResult& shown = after.module != nullptr ? now : was;
    const Place& place = after.module != nullptr ? after : before;
    if (place.position && !shown.reached() && !now.has_error() && !was.has_error()) return;

    Entry entry{.before = before, .after = after};
    Change& change = entry.change;
    change.set_kind(KindOf(before, was, after, now));
    matched_ |= before.module != nullptr && after.module != nullptr &&
                !(was.has_error() && now.has_error());
    size_t lost_loads = 0;
    if (change.kind() == Change::KIND_CHANGED) {
      counts_.set_compared(counts_.compared() + 1);
      AddToTotals(EffectiveMetrics(was.metrics()), EffectiveMetrics(now.metrics()), &entry);
      change.set_isa_changed(before.stored().hashes.isa != after.stored().hashes.isa);
      lost_loads = CountLostLoads(before, was, after, now);
    }
    if (!now.has_error() && !was.has_error()) CompareFindings(was, now, change);

    *change.mutable_id() = place.Id();
    if (after.module != nullptr && change.kind() != Change::KIND_STILL_FAILING) {
      const v1::FunctionResult* earlier = change.kind() == Change::KIND_CHANGED ? &was : nullptr;
      if (change.kind() != Change::KIND_FIXED) {
        for (v1::Violation& violation : gate_.Judge(change.id(), earlier, now, lost_loads)) {
          *change.add_violations() = std::move(violation);
        }
      }
    }
    if (change.kind() == Change::KIND_CHANGED && !change.isa_changed() &&
        change.metrics().empty() && change.violations().empty() && change.new_findings().empty() &&
        change.fixed_findings().empty()) {
      return;
    }
    if (before.module != nullptr) {
      *change.mutable_id_before() = before.Id();
      change.set_run_before(before.module->run);
    }
    change.set_demangled_name(shown.demangled_name());
    change.set_gpu(place.module->configuration.gpu);
    if (shown.has_location()) *change.mutable_location() = shown.location();
    if (now.has_error()) *change.mutable_error() = now.error();
    Count(change);
    if (IsAskedFor(change)) entries_.push_back(std::move(entry));
  }

  static Change::Kind KindOf(const Place& before, const v1::FunctionResult& was, const Place& after,
                             const v1::FunctionResult& now) {
    if (after.module == nullptr) return Change::KIND_REMOVED;
    if (now.has_error())
      return was.has_error() ? Change::KIND_STILL_FAILING : Change::KIND_NEWLY_FAILING;
    if (after.position && !before.position) return Change::KIND_ADDED;
    return was.has_error() ? Change::KIND_FIXED : Change::KIND_CHANGED;
  }

  static size_t CountLostLoads(const Place& before, const v1::FunctionResult& was,
                               const Place& after, const v1::FunctionResult& now) {
    if (before.stored().hashes.loads == after.stored().hashes.loads ||
        was.metrics().scalar_loads() == 0 || now.metrics().vector_loads() == 0) {
      return 0;
    }
    return ValueChanges(before.Load(v1::VIEW_FULL), after.Load(v1::VIEW_FULL))
        .LostScalarLoads()
        .size();
  }

  // `entry` is null if the two are the same.
  void AddToTotals(const v1::Metrics& before, const v1::Metrics& after, Entry* entry) {
    for (size_t i = 0; i < totals_.size(); ++i) {
      const Metric& metric = Metric::All()[i];
      const std::optional<uint32_t> now = metric.Get(after);
      const std::optional<uint32_t> was = entry == nullptr ? now : metric.Get(before);
      v1::MetricChange* moved = nullptr;
      // Only GlobalISel has fallbacks to count, and SelectionDAG has none.
      if (was != now &&
          (was.value_or(0) != now.value_or(0) || metric.name() != "selector_fallbacks")) {
        moved = entry->change.add_metrics();
        moved->set_metric(metric.name());
        if (was) moved->set_before(*was);
        if (now) moved->set_after(*now);
      }
      if (!was || !now) continue;
      v1::MetricTotal& total = totals_[i] ? *totals_[i] : totals_[i].emplace();
      total.set_before(total.before() + *was);
      total.set_after(total.after() + *now);
      if (moved == nullptr) continue;
      total.set_moved(total.moved() + 1);
      entry->weight =
          std::max(entry->weight, std::abs(static_cast<double>(*now) - *was) / (*was + 10.0));
      if (metric.info().better() == v1::BETTER_UNSPECIFIED) continue;
      const bool helped = (*now > *was) == (metric.info().better() == v1::BETTER_HIGHER);
      moved->set_effect(helped ? v1::MetricChange::EFFECT_HELPED : v1::MetricChange::EFFECT_HURT);
      helped ? total.set_helped(total.helped() + 1) : total.set_hurt(total.hurt() + 1);
    }
  }

  void Count(const Change& change) {
    auto is = [&](Change::Kind kind) { return change.kind() == kind ? 1 : 0; };
    counts_.set_changed(counts_.changed() + is(Change::KIND_CHANGED));
    counts_.set_added(counts_.added() + is(Change::KIND_ADDED));
    counts_.set_removed(counts_.removed() + is(Change::KIND_REMOVED));
    counts_.set_newly_failing(counts_.newly_failing() + is(Change::KIND_NEWLY_FAILING));
    counts_.set_still_failing(counts_.still_failing() + is(Change::KIND_STILL_FAILING));
    counts_.set_fixed(counts_.fixed() + is(Change::KIND_FIXED));
    counts_.set_violations(counts_.violations() + change.violations_size());
    counts_.set_regressions(counts_.regressions() + (change.violations().empty() ? 0 : 1));
    counts_.set_new_findings(counts_.new_findings() + change.new_findings_size());
    counts_.set_fixed_findings(counts_.fixed_findings() + change.fixed_findings_size());
  }

  bool IsAskedFor(const Change& change) const {
    auto allows = [](const std::string& wanted, const std::string& actual) {
      return wanted.empty() || wanted == actual;
    };
    const v1::FunctionId& only = request_.only();
    const v1::FunctionId& id = change.id();
    const bool is_named =
        allows(only.function(), id.function()) ||
        (only.module().empty() &&
         (IdentityOf(only.function()) == id.function() ||
          std::ranges::count(ShortNames(change.demangled_name()), only.function()) != 0));
    return is_named && allows(only.module(), id.module()) &&
           allows(only.configuration(), id.configuration());
  }

  void AddDetails(Entry& entry) const {
    Change& change = entry.change;
    const v1::FunctionResult now = entry.after.Load(v1::VIEW_FULL);
    if (change.kind() != Change::KIND_CHANGED)
      return ExplainViolations(nullptr, now, nullptr, change);
    const v1::FunctionResult was = entry.before.Load(v1::VIEW_FULL);
    if (request_.with_flips() || !change.violations().empty()) {
      const ValueChanges values(was, now);
      *change.mutable_flips() = values.Flips();
      ExplainViolations(&was, now, &values, change);
    }
    if (request_.with_isa_diff()) {
      *change.mutable_isa_diff() =
          DiffIsa(was.isa(), now.isa(), request_.ignore_registers(),
                  request_.has_context_lines() ? request_.context_lines() : kDefaultContext);
    }
  }

  storage::Connection& db_;
  const Gate& gate_;
  const v1::CompareRequest& request_;
  v1::Comparison& comparison_;
  v1::Comparison::Counts& counts_;
  std::vector<std::optional<v1::MetricTotal>> totals_;  // In the order of `Metric::All`.
  std::deque<storage::ModuleReader> readers_;
  std::deque<Entry> entries_;
  bool matched_ = false;
};

}  // namespace

bool CompareModules(storage::Connection& db, std::span<const ModulePair> pairs, const Gate& gate,
                    const v1::CompareRequest& request, v1::Comparison& comparison) {
  Comparer comparer(db, gate, request, comparison);
  for (const ModulePair& pair : pairs) comparer.AddModules(pair);
  return comparer.Finish();
}

}  // namespace lanewise
