#include "tests/support/embedded.h"

#include <cstdlib>
#include <stdexcept>

namespace lanewise {
namespace {

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "lanewise-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

EmbeddedService::EmbeddedService(const std::function<void(ServerOptions&)>& adjust) {
  Restart(adjust);
}

void EmbeddedService::Restart(const std::function<void(ServerOptions&)>& adjust) {
  client_.reset();
  server_.reset();
  ServerOptions options{.database = database(), .engines = 2};
  if (adjust) adjust(options);
  server_ = OrThrow(Server::Start(std::move(options)));
  client_ = std::make_unique<Client>(server_->InProcessChannel());
}

v1::Report EmbeddedService::AnalyzeToReport(const std::string& ir,
                                            const v1::Options& options) const {
  const Input input = Input::FromBytes("test.ll", ir, options);
  return OrThrow(client_->Analyze({&input, 1}));
}

v1::ModuleResult EmbeddedService::Analyze(const std::string& ir, const v1::Options& options) const {
  return AnalyzeToReport(ir, options).modules(0);
}

v1::Options ForGpu(const std::string& mcpu) {
  v1::Options options;
  options.set_mcpu(mcpu);
  return options;
}

const v1::FunctionResult& FunctionNamed(const v1::ModuleResult& module, const std::string& name) {
  for (const v1::FunctionResult& function : module.functions()) {
    if (function.name() == name) return function;
  }
  throw std::runtime_error("no function " + name +
                           " in: " + module.ShortDebugString().substr(0, 500));
}

}  // namespace lanewise
