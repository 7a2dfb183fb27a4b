// A real service with its own database, for tests that go through the client library.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "client/client.h"
#include "server/server.h"

namespace lanewise {

// Deleted with its contents at the end of its scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

class EmbeddedService {
 public:
  explicit EmbeddedService(const std::function<void(ServerOptions&)>& adjust = nullptr);

  // Stops the service and starts another on the same database.
  void Restart(const std::function<void(ServerOptions&)>& adjust = nullptr);

  const Client& client() const { return *client_; }
  std::filesystem::path database() const { return directory_ / "test.db"; }

  // These throw if the call itself fails.
  v1::Report AnalyzeToReport(const std::string& ir, const v1::Options& options) const;
  v1::ModuleResult Analyze(const std::string& ir, const v1::Options& options) const;

 private:
  TemporaryDirectory directory_;
  std::unique_ptr<Server> server_;
  std::unique_ptr<Client> client_;
};

// Options with only `mcpu` set.
v1::Options ForGpu(const std::string& mcpu);

// Throws if the module has no such function.
const v1::FunctionResult& FunctionNamed(const v1::ModuleResult& module, const std::string& name);

}  // namespace lanewise
