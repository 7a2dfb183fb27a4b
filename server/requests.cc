#include "server/requests.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "proto/rewrite.h"
#include "server/tracking/gate.h"

namespace lanewise {
namespace {

constexpr size_t kMaxProjectNameBytes = 200;
constexpr size_t kMaxModuleNameBytes = 4096;
constexpr uint32_t kMaxShards = 1000;
constexpr size_t kMaxOptionsBytes = 64 << 10;

absl::StatusOr<uint32_t> Limit(uint32_t asked, uint32_t allowed, const char* option) {
  if (asked <= allowed) return asked == 0 ? allowed : asked;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s %d is more than the server allows: start it with a higher limit than %d",
                      option, asked, allowed));
}

}  // namespace

absl::Status CheckProjectName(const std::string& name) {
  if (name.size() <= kMaxProjectNameBytes && std::ranges::none_of(name, absl::ascii_iscntrl)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "a project's name has at most %d bytes, and no control characters", kMaxProjectNameBytes));
}

absl::StatusOr<v1::Module> NormalizeModule(const v1::Module& module) {
  auto invalid = [&](const std::string& what) {
    return absl::InvalidArgumentError(absl::StrFormat("module \"%s\": %s", module.name(), what));
  };
  if (module.name().size() > kMaxModuleNameBytes) {
    return absl::InvalidArgumentError(
        absl::StrFormat("a module's name has at most %d bytes", kMaxModuleNameBytes));
  }
  if (module.source_case() == v1::Module::SOURCE_NOT_SET) return invalid("set content or digest");
  if (module.has_digest() &&
      (module.digest().size() != 64 ||
       module.digest().find_first_not_of("0123456789abcdef") != std::string::npos)) {
    return invalid("a digest is a SHA-256 in 64 lower-case hexadecimal digits");
  }
  const v1::Options& asked = module.options();
  if (asked.ByteSizeLong() > kMaxOptionsBytes) return invalid("its options are over 64 KiB");
  if (asked.opt_level() > 3) return invalid("opt_level is 0, 1, 2 or 3");
  if (!v1::Stage_IsValid(asked.stage())) return invalid("this server has no such stage");
  if (!v1::Expectation_IsValid(asked.expectation())) return invalid("it has no such expectation");
  if (v1::Options::GetReflection()->GetUnknownFields(asked).field_count() > 0) {
    return invalid("it has options that this server does not know: upgrade the server");
  }
  if (const Rewriter rewriter(asked.function_identity()); !rewriter.status().ok()) {
    return invalid(std::string(rewriter.status().message()));
  }

  v1::Module normal;
  normal.set_name(module.name());
  normal.set_digest(module.digest());
  v1::Options& options = *normal.mutable_options();
  options = asked;
  if (options.opt_level() == 3) options.clear_opt_level();
  if (options.stage() == v1::STAGE_INPUT) options.clear_stage();
  return normal;
}

absl::Status CheckOrigin(const v1::Origin& origin) {
  auto is_word = [](const std::string& text) {
    return text.size() <= kMaxProjectNameBytes && std::ranges::none_of(text, [](unsigned char c) {
             return absl::ascii_iscntrl(c) || c == ' ';
           });
  };
  bool well_named = is_word(origin.commit()) && is_word(origin.main_head());
  for (const v1::Commit& commit : origin.commits()) {
    well_named &= !commit.id().empty() && is_word(commit.id()) &&
                  std::ranges::all_of(commit.parents(), is_word) &&
                  commit.subject().size() <= kMaxModuleNameBytes;
  }
  if (!well_named)
    return absl::InvalidArgumentError("a commit's id is one word of at most 200 bytes");
  if (origin.branch().size() > kMaxModuleNameBytes ||
      origin.main_branch().size() > kMaxModuleNameBytes) {
    return absl::InvalidArgumentError("a branch's name is too long");
  }
  // The dashboard makes a link of it.
  const std::string& url = origin.ci_url();
  if (url.size() > kMaxModuleNameBytes ||
      !(url.empty() || url.starts_with("http://") || url.starts_with("https://"))) {
    return absl::InvalidArgumentError("the CI link must start with http:// or https://");
  }
  if (origin.shard() > origin.shards() || (origin.shard() == 0) != (origin.shards() == 0) ||
      origin.shards() > kMaxShards) {
    return absl::InvalidArgumentError(
        absl::StrFormat("a shard is I/N, with 1 <= I <= N <= %d", kMaxShards));
  }
  if (origin.shards() > 1 && origin.commit().empty() && origin.pipeline().empty()) {
    return absl::InvalidArgumentError("shards need a commit or a pipeline, to find each other by");
  }
  return CheckPolicy(origin.policy());
}

absl::StatusOr<v1::Limits> NormalizeLimits(const v1::Limits& asked, const v1::Limits& allowed) {
  absl::StatusOr<uint32_t> seconds =
      Limit(asked.max_task_seconds(), allowed.max_task_seconds(), "--max-task-seconds");
  absl::StatusOr<uint32_t> mib =
      Limit(asked.max_task_mib(), allowed.max_task_mib(), "--max-task-mib");
  if (!seconds.ok()) return seconds.status();
  if (!mib.ok()) return mib.status();
  v1::Limits limits;
  limits.set_max_task_seconds(*seconds);
  limits.set_max_task_mib(*mib);
  return limits;
}

}  // namespace lanewise
