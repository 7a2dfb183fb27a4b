#include "client/upload.h"

#include "client/sidecar.h"
#include "proto/digest.h"
#include "proto/notes.h"
#include "proto/status.h"

namespace lanewise {
namespace {

// Files are read, hashed and sent in groups of about this size.
constexpr size_t kGroupBytes = 8 << 20;

absl::StatusOr<std::string> Read(const Input& input, v1::Options& options) {
  ASSIGN_OR_RETURN(std::string content, input.Read());
  const auto* path = std::get_if<std::filesystem::path>(&input.source);
  if (path != nullptr && !options.has_sidecar() && !options.as_llc()) {
    ASSIGN_OR_RETURN(std::optional<v1::Sidecar> sidecar, ReadSidecar(*path));
    if (sidecar) *options.mutable_sidecar() = *std::move(sidecar);
  }
  return content;
}

// `group` has contents by their digest.
absl::Status SendMissing(const Client& client, std::map<std::string, std::string> group,
                         const CallOptions& options) {
  v1::FindMissingModulesRequest question;
  question.set_project(options.project);
  for (const auto& [digest, content] : group) question.add_digests(digest);
  ASSIGN_OR_RETURN(const v1::FindMissingModulesResponse missing,
                   client.FindMissingModules(question, options));
  if (missing.digests().empty()) return absl::OkStatus();
  v1::UploadModulesRequest upload;
  upload.set_project(options.project);
  for (const std::string& digest : missing.digests()) upload.add_contents(std::move(group[digest]));
  return client.UploadModules(upload, options).status();
}

}  // namespace

absl::StatusOr<Uploaded> Upload(const Client& client, std::span<const Input> inputs,
                                const CallOptions& options) {
  Uploaded uploaded;
  uploaded.batch.set_project(options.project);
  *uploaded.batch.mutable_limits() = options.limits;
  if (!options.project.empty()) *uploaded.batch.mutable_origin() = options.origin;
  std::map<std::string, std::string> group;
  size_t group_bytes = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    v1::Module module;
    module.set_name(ValidText(inputs[i].name));
    *module.mutable_options() = inputs[i].options;
    absl::StatusOr<std::string> content = Read(inputs[i], *module.mutable_options());
    if (!content.ok()) {
      uploaded.unreadable[i] =
          MakeError(v1::Error::KIND_INPUT, std::string(content.status().message()));
      continue;
    }
    if (!group.empty() && group_bytes + content->size() > kGroupBytes) {
      RETURN_IF_ERROR(SendMissing(client, std::exchange(group, {}), options));
      group_bytes = 0;
    }
    module.set_digest(ContentDigest(*content));
    group_bytes += content->size();
    group[module.digest()] = *std::move(content);
    *uploaded.batch.add_modules() = std::move(module);
    uploaded.indexes.push_back(i);
  }
  if (!group.empty()) RETURN_IF_ERROR(SendMissing(client, std::move(group), options));
  return uploaded;
}

}  // namespace lanewise
