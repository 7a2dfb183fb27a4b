// The metric registry: the declarations of lanewise/v1/metrics.proto, as a list to loop over.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "lanewise/v1/metrics.pb.h"

namespace lanewise {

class Metric {
 public:
  // In the order of their declaration.
  static std::span<const Metric> All();

  explicit Metric(const google::protobuf::FieldDescriptor* field) : field_(field) {}

  // The field's name, which is also its name in JSON and in SQL.
  const std::string& name() const { return field_->name(); }
  const v1::MetricInfo& info() const { return field_->options().GetExtension(v1::metric); }

  std::optional<uint32_t> Get(const v1::Metrics& metrics) const;

 private:
  const google::protobuf::FieldDescriptor* field_;
};

}  // namespace lanewise
