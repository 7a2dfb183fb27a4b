// The metric registry: the declarations of lanewise/v1/metrics.proto, as a list to loop over.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "lanewise/v1/metrics.pb.h"

namespace lanewise {

class Metric {
 public:
  // In the order of their declaration.
  static std::span<const Metric> All();

  // Null if there is none.
  static const Metric* Named(std::string_view name);

  explicit Metric(const google::protobuf::FieldDescriptor* field) : field_(field) {}

  // The field's name, which is also its name in JSON and in SQL.
  const std::string& name() const { return field_->name(); }
  const v1::MetricInfo& info() const { return field_->options().GetExtension(v1::metric); }

  std::optional<uint32_t> Get(const v1::Metrics& metrics) const;
  void Set(v1::Metrics& metrics, uint32_t value) const;

 private:
  const google::protobuf::FieldDescriptor* field_;
};

// Says that there is no metric of this name, and which there are.
absl::Status UnknownMetric(std::string_view name);

// The figures by which code is judged: where the size of dynamic LDS is known, `lds_bytes` and
// `occupancy` include it, and the two metrics that say so are gone.
v1::Metrics EffectiveMetrics(const v1::Metrics& metrics);

// Adds each figure that `addend` has. A sum stops at the largest number that a metric can hold.
void AddMetrics(const v1::Metrics& addend, v1::Metrics& sum);

}  // namespace lanewise
