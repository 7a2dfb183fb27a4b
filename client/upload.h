// Gets modules to the server. Not installed.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "client/client.h"

namespace lanewise {

struct Uploaded {
  v1::Batch batch;                         // The inputs that could be read, by digest.
  std::vector<size_t> indexes;             // The place among the inputs of each of them.
  std::map<size_t, v1::Error> unreadable;  // The others, by their place.
};

// Sends only what the project lacks, and holds only a few files in memory at a time.
absl::StatusOr<Uploaded> Upload(const Client& client, std::span<const Input> inputs,
                                const CallOptions& options);

}  // namespace lanewise
