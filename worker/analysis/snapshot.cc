#include "worker/analysis/snapshot.h"

namespace lanewise {

void Snapshot::Analyze() {
  divergence_.emplace(graph_);
  disagreements_ = FindDisagreements(graph_, *divergence_);
}

v1::Reference Snapshot::Refer(NodeId id) const {
  v1::Reference reference;
  if (Origin(id) != kNone) {
    reference = input_->Refer(Origin(id));
  } else {
    reference.set_name(Name(id));
    reference.set_stage(stage_);
  }
  if (!reference.has_location()) SetSite(Site(id), reference);
  return reference;
}

v1::Reference Snapshot::ReferToSource(NodeId id) const {
  v1::Reference reference = Refer(id);
  reference.set_description(NounFor(graph_[id].trait, Operation(id)));
  return reference;
}

std::string DescribeSource(const v1::Reference& source) {
  return source.description() + " (" + source.name() + ")";
}

}  // namespace lanewise
