// A target for each parser that can be called by itself.

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/config.h"
#include "client/git_log.h"
#include "client/run_lines.h"
#include "client/sidecar.h"
#include "proto/address.h"
#include "proto/llc_options.h"
#include "proto/text.h"
#include "server/http/connection.h"
#include "server/http/origin_policy.h"
#include "server/tracking/isa_diff.h"
#include "tests/fuzz/targets.h"
#include "worker/analysis/ir_text.h"
#include "worker/codegen/assembly.h"
#include "worker/codegen/diagnostics.h"
#include "worker/codegen/input_file.h"
#include "worker/codegen/llvm_setup.h"
#include "worker/codegen/target.h"
#include "worker/pool/elf_file.h"

namespace lanewise {
namespace {

// Relative to the working directory, which is the parser's own.
std::filesystem::path Save(const char* name, std::string_view content) {
  std::ofstream(name, std::ios::binary) << content;
  return name;
}

void FuzzRunLines(std::string_view text) {
  const Input test = Input::FromBytes("test.ll", std::string(text));
  RunLineCounts counts;
  FollowRunLines({&test, 1}, counts);
}

void FuzzConfig(std::string_view text) { ParseConfig(text).IgnoreError(); }

void FuzzSidecar(std::string_view text) {
  Save("kernel.json", text);
  ReadSidecar("kernel.llir").IgnoreError();
  const std::string key = "num_warps";
  SidecarValues("kernel.llir", {&key, 1});
}

void FuzzElf(std::string_view bytes) { ElfFile::Read(Save("program", bytes)).IgnoreError(); }

void FuzzAddresses(std::string_view text) {
  if (const absl::StatusOr<Address> address = Address::Parse(text); address.ok()) {
    const absl::StatusOr<Address> again = Address::Parse(address->ToString());
    Require(again.ok() && again->host == address->host && again->port == address->port);
  }
  const Address listening = {"127.0.0.1", 7451};
  http::OriginPolicy::Create(listening, false, text).IgnoreError();
  const std::string header(text);
  http::OriginPolicy::Create(listening, false, "")
      ->Check({"POST", "/", {{"host", header}, {"origin", header}}})
      .IgnoreError();
}

void FuzzAssembly(std::string_view text) {
  const FunctionAssembly assembly = ReadFunctionAssembly("blur", text);
  Require(assembly.source_lines.size() ==
          static_cast<size_t>(std::ranges::count(assembly.isa, '\n')));
  Require(DiffIsa(text, text, true, 3).empty());
  DiffIsa(text.substr(0, text.size() / 2), text.substr(text.size() / 2), true, 3);
}

void FuzzInstruction(std::string_view text) { WithoutModuleNumbers(text); }

void FuzzDemangledName(std::string_view text) {
  const std::vector<std::string_view> names = ShortNames(text);
  Require(text.empty() || names.front() == text);
  MatchesShortName(text.substr(0, 12), text);
}

void FuzzGitLog(std::string_view text) {
  for (const v1::Commit& commit : ParseCommits(std::string(text))) {
    Require(ValidText(commit.subject()) == commit.subject());
  }
}

void FuzzInputFile(std::string_view bytes) {
  CheckFileKind(bytes).IgnoreError();
  IsMachineIr(CleanText(bytes));
  const std::string text = absl::StrReplaceAll(ValidText(bytes), {{"\r", ""}});
  Require(CleanText("\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}})) == text);
}

// Each line is an option or an attribute.
void FuzzTargetOptions(std::string_view bytes) {
  static const bool is_set_up = SetUpLlvm({}).ok();
  Require(is_set_up);
  std::vector<std::string> lines = absl::StrSplit(ValidText(bytes), '\n');
  lines.resize(7);
  v1::Options options;
  options.set_mcpu(lines[0]);
  options.set_mattr(lines[1]);
  options.mutable_sidecar()->set_gpu(lines[2]);
  options.mutable_sidecar()->set_wave_size(std::ranges::count(lines[5], 'w') * 32);
  options.set_retarget(lines[5].starts_with('r'));
  LlcOptionRefusal(LlcOptionName(lines[6]));
  DescribeFatalError(lines[6]);

  llvm::LLVMContext context;
  llvm::Module module("m", context);
  llvm::Function* function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::Function::ExternalLinkage, "k", module);
  llvm::BasicBlock::Create(context, "", function);
  function->addFnAttr("target-cpu", lines[3]);
  function->addFnAttr("target-features", lines[4]);
  v1::ModuleResult result;
  ResolveTarget(module, options, result).IgnoreError();
}

// The socket's buffers hold all the input. A response that they cannot hold ends the connection.
void FuzzHttp(std::string_view bytes) {
  std::array<int, 2> ends{};
  Require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  const FileDescriptor client(ends[0]);
  http::Socket socket(FileDescriptor{ends[1]}, nullptr);
  Require(write(client.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  shutdown(client.get(), SHUT_WR);
  const http::Limits limits = {
      .header_bytes = 512, .body_bytes = 64, .body_time = absl::Milliseconds(20)};
  http::ServeConnection(socket, limits, [&](http::Exchange& exchange) {
    if (exchange.request().method != "POST") return exchange.Send({}, exchange.request().path);
    const absl::StatusOr<std::string> body = exchange.ReadBody();
    Require(!body.ok() || body->size() <= limits.body_bytes);
    exchange.BeginStream({});
    exchange.SendPart(body.value_or(""));
  });
}

}  // namespace

std::map<std::string_view, FuzzTarget> ParserTargets() {
  return {{"addresses", FuzzAddresses},
          {"assembly", FuzzAssembly},
          {"config", FuzzConfig},
          {"demangled-name", FuzzDemangledName},
          {"elf", FuzzElf},
          {"git-log", FuzzGitLog},
          {"http", FuzzHttp},
          {"input-file", FuzzInputFile},
          {"instruction", FuzzInstruction},
          {"run-lines", FuzzRunLines},
          {"sidecar", FuzzSidecar},
          {"target", FuzzTargetOptions}};
}

}  // namespace lanewise
