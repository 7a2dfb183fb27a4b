#include "proto/metrics.h"

#include <vector>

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

}  // namespace lanewise
