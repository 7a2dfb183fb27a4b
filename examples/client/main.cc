// Prints each kernel's registers and occupancy, through the client library.
//
//   lanewise-example HOST:PORT PATH...

#include <iostream>

#include "client/client.h"

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: lanewise-example HOST:PORT PATH...\n";
    return 2;
  }
  const std::vector<std::string> paths(argv + 2, argv + argc);
  const absl::StatusOr<lanewise::Client> client = lanewise::Client::Connect(argv[1]);
  const absl::StatusOr<lanewise::v1::Report> report =
      client.ok()
          ? client->Analyze(lanewise::FindInputs(paths), {.view = lanewise::v1::VIEW_SUMMARY})
          : client.status();
  if (!report.ok()) {
    std::cerr << report.status() << '\n';
    return 3;
  }

  int status = 0;
  for (const lanewise::v1::ModuleResult& module : report->modules()) {
    if (module.has_error()) {
      std::cerr << module.name() << ": " << module.error().message() << '\n';
      status = 2;
    }
    for (const lanewise::v1::FunctionResult& function : module.functions()) {
      if (!function.metrics().has_occupancy()) continue;
      std::cout << function.demangled_name() << ": " << function.metrics().vgprs()
                << " VGPRs, occupancy " << function.metrics().occupancy() << '\n';
    }
  }
  return status;
}
