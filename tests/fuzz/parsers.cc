// A libFuzzer target for each parser that we wrote. LANEWISE_PARSER names the one to run.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <string_view>

#include "client/config.h"
#include "client/run_lines.h"
#include "client/sidecar.h"
#include "proto/address.h"
#include "server/http/origin_policy.h"
#include "server/tracking/isa_diff.h"
#include "worker/analysis/ir_text.h"
#include "worker/codegen/assembly.h"
#include "worker/pool/elf_file.h"

namespace lanewise {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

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

using Parser = void (*)(std::string_view);

// Lists them and exits if none is named.
Parser ChosenParser() {
  const std::map<std::string_view, Parser> parsers = {
      {"addresses", FuzzAddresses},     {"assembly", FuzzAssembly},
      {"config", FuzzConfig},           {"elf", FuzzElf},
      {"instruction", FuzzInstruction}, {"run-lines", FuzzRunLines},
      {"sidecar", FuzzSidecar}};
  if (const char* name = std::getenv("LANEWISE_PARSER")) return parsers.at(name);
  for (const auto& [name, parser] : parsers) std::cout << name << '\n';
  std::cout.flush();
  _exit(0);
}

const Parser kParser = ChosenParser();

}  // namespace
}  // namespace lanewise

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lanewise::kParser({reinterpret_cast<const char*>(data), size});
  return 0;
}
