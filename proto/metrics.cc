#include "proto/metrics.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace lanewise {

std::span<const Metric> Metric::All() {
  static const auto* const all = [] {
    auto* metrics = new std::vector<Metric>;
    const google::protobuf::Descriptor* message = v1::Metrics::descriptor();
    for (int i = 0; i < message->field_count(); ++i) metrics->emplace_back(message->field(i));
    return metrics;
  }();
  return *all;
}

std::optional<uint32_t> Metric::Get(const v1::Metrics& metrics) const {
  const google::protobuf::Reflection* reflection = v1::Metrics::GetReflection();
  if (!reflection->HasField(metrics, field_)) return std::nullopt;
  return reflection->GetUInt32(metrics, field_);
}

void Metric::Set(v1::Metrics& metrics, uint32_t value) const {
  v1::Metrics::GetReflection()->SetUInt32(&metrics, field_, value);
}

const Metric* Metric::Named(std::string_view name) {
  auto found = std::ranges::find(All(), name, &Metric::name);
  return found == All().end() ? nullptr : &*found;
}

absl::Status UnknownMetric(std::string_view name) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "there is no metric \"%s\"; there are %s", name,
      absl::StrJoin(Metric::All(), ", ",
                    [](std::string* out, const Metric& metric) { *out += metric.name(); })));
}

v1::Metrics EffectiveMetrics(const v1::Metrics& metrics) {
  v1::Metrics effective = metrics;
  if (metrics.has_occupancy_with_dynamic_lds()) {
    effective.set_occupancy(metrics.occupancy_with_dynamic_lds());
    effective.set_lds_bytes(metrics.lds_bytes_with_dynamic());
  }
  effective.clear_occupancy_with_dynamic_lds();
  effective.clear_lds_bytes_with_dynamic();
  return effective;
}

void AddMetrics(const v1::Metrics& addend, v1::Metrics& sum) {
  for (const Metric& metric : Metric::All()) {
    if (std::optional<uint64_t> value = metric.Get(addend)) {
      metric.Set(sum, std::min<uint64_t>(*value + metric.Get(sum).value_or(0), UINT32_MAX));
    }
  }
}

}  // namespace lanewise
