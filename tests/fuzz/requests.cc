// The input is a letter that picks a method, and then its serialised request.

#include <iostream>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/targets.h"
#include "tests/support/embedded.h"

namespace lanewise {
namespace {

constexpr char kProject[] = "p";

// The second version of each regresses.
std::vector<Input> Modules(bool later) {
  std::vector<Input> inputs;
  for (const char* name : {"lost_noalias", "spill"}) {
    inputs.push_back(Input::FromFile(absl::StrCat(LANEWISE_SOURCE_DIR "/tests/cases/", name,
                                                  later ? ".after" : ".before", ".ll"),
                                     ForGpu("gfx900")));
    inputs.back().name = name;
  }
  return inputs;
}

const Client& ClientWithHistory() {
  static const EmbeddedService& service = *[] {
    auto* started = new EmbeddedService;  // gRPC cannot be used while a process exits.
    CallOptions options{.project = kProject};
    options.origin.set_branch("main");
    for (const std::string id : {"aaaa11", "aaaa22", "bbbb33"}) {
      v1::Commit& commit = *options.origin.add_commits();
      commit.set_id(id);
      if (!options.origin.commit().empty()) commit.add_parents(options.origin.commit());
      options.origin.set_commit(id);
      Require(started->client().Analyze(Modules(id == "bbbb33"), options).ok());
    }
    return started;
  }();
  return service.client();
}

// Any other code would blame the service for the request.
void RequireAnswer(const absl::Status& status) {
  if (status.ok() || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
      absl::IsFailedPrecondition(status)) {
    return;
  }
  std::cerr << status << '\n';
  std::abort();
}

template <typename Request, typename Response>
void Call(absl::StatusOr<Response> (Client::*method)(const Request&, const CallOptions&) const,
          const std::string& bytes) {
  Request request;
  if (!request.ParseFromString(bytes)) return;
  request.set_project(kProject);
  RequireAnswer((ClientWithHistory().*method)(request, {}).status());
}

// The commits stay, so later requests meet whatever graph they make.
void SubmitFrom(const std::string& origin) {
  const Client& client = ClientWithHistory();
  CallOptions options{.project = kProject, .view = v1::VIEW_STATUS};
  if (!options.origin.ParseFromString(origin)) return;
  const absl::StatusOr<v1::Run> run = client.Submit(Modules(true), options);
  RequireAnswer(run.status());
  if (!run.ok() || run->id() <= 3) return;

  v1::CompareRequest comparison;
  comparison.mutable_after()->set_name(absl::StrCat(run->id()));
  Call(&Client::Compare, comparison.SerializeAsString());
  v1::HistoryRequest history;
  *history.mutable_run() = comparison.after();
  Call(&Client::GetHistory, history.SerializeAsString());
  v1::DeleteRunsRequest deletion;
  deletion.add_ids(run->id());
  Call(&Client::DeleteRuns, deletion.SerializeAsString());
}

}  // namespace

void FuzzRequest(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::string request(bytes.substr(1));
  switch (bytes.front()) {
    case 'a':
      return Call(&Client::AcceptRegression, request);
    case 'c':
      return Call(&Client::Compare, request);
    case 'f':
      return Call(&Client::GetFunction, request);
    case 'h':
      return Call(&Client::GetHistory, request);
    case 'l':
      return Call(&Client::ListRuns, request);
    case 'q':
      return Call(&Client::Query, request);
    case 'r':
      return Call(&Client::GetRun, request);
    case 's':
      return SubmitFrom(request);
    default:
      return;
  }
}

}  // namespace lanewise
