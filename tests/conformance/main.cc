// Checks `uniformity` against the CHECK lines of LLVM's own tests of its uniformity analysis.
//
//   conformance DIR...
//
// For each RUN line it prints Lanewise's verdicts in the format of LLVM's printer, and gives that
// to FileCheck. The verdicts that exceptions.txt lists are reversed first, so the rest of such a
// file is still checked. An exception that is not needed, or that names no existing test, is a
// failure.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "llvm/FileCheck/FileCheck.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "tests/conformance/llvm_format.h"
#include "tests/support/in_process.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

std::string ReadFile(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

struct Exception {
  std::string file;      // The end of its path.
  std::string function;  // Or "unreadable", for a file that LLVM cannot read.
  std::string value;
  std::string test;  // Shows that Lanewise is right.
};

std::vector<Exception> ReadExceptions() {
  std::vector<Exception> exceptions;
  std::ifstream lines(LANEWISE_SOURCE_DIR "/tests/conformance/exceptions.txt");
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    Exception& exception = exceptions.emplace_back();
    std::istringstream(line) >> exception.file >> exception.function >> exception.value >>
        exception.test;
  }
  return exceptions;
}

bool TestExists(const std::string& name) {
  const std::string heading = "(" + absl::StrReplaceAll(name, {{".", ", "}}) + ")";
  for (const fs::path& path : fs::directory_iterator(LANEWISE_SOURCE_DIR "/tests/analysis")) {
    if (ReadFile(path).find(heading) != std::string::npos) return true;
  }
  return false;
}

struct RunLine {
  auto operator<=>(const RunLine&) const = default;

  std::string triple;
  std::string cpu;
  std::string prefix;
};

std::set<RunLine> ReadRunLines(llvm::StringRef test) {
  std::set<RunLine> runs;
  for (llvm::StringRef line : llvm::split(test, '\n')) {
    if (!line.contains("RUN:")) continue;
    auto option = [&](const std::string& name, const char* otherwise) {
      llvm::SmallVector<llvm::StringRef> groups;
      return llvm::Regex(name + "[= ]([^ ]+)").match(line, &groups) ? groups[1].str() : otherwise;
    };
    // Later versions put the GPU's generation into the triple.
    runs.insert({llvm::Regex("^amdgpu[0-9.]*").sub("amdgcn", option("-mtriple", "")),
                 option("-mcpu", "gfx700"), option("-check-prefix", "CHECK")});
  }
  return runs;
}

// Returns FileCheck's complaints, or nothing if `output` passes.
std::optional<std::string> RunFileCheck(const std::string& test, const std::string& prefix,
                                        const std::string& output) {
  llvm::FileCheckRequest request;
  request.CheckPrefixes = {prefix};
  llvm::FileCheck checker(request);
  llvm::SourceMgr sources;
  std::string complaints;
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic& diagnostic, void* into) {
        llvm::raw_string_ostream out(*static_cast<std::string*>(into));
        diagnostic.print(nullptr, out, /*ShowColors=*/false);
      },
      &complaints);
  auto add = [&](const std::string& text, const char* name) {
    llvm::SmallString<0> storage;
    auto buffer = llvm::MemoryBuffer::getMemBufferCopy(
        checker.CanonicalizeFile(*llvm::MemoryBuffer::getMemBuffer(text), storage), name);
    llvm::StringRef canonical = buffer->getBuffer();
    sources.AddNewSourceBuffer(std::move(buffer), {});
    return canonical;
  };
  if (checker.readCheckFile(sources, add(test, "test"))) return complaints;
  if (checker.checkInput(sources, add(output, "output"))) return std::nullopt;
  return complaints;
}

// Spellings that differ between the tests' versions of LLVM and this one.
std::string Respell(const std::string& test) {
  const llvm::Regex attribute_group("(CHECK.*) #[0-9]+$");
  const llvm::Regex upgraded("(CHECK.* )%[^ ]+ = call i32 @llvm.amdgcn.atomic.cond.sub.*");
  std::string text;
  for (llvm::StringRef line : llvm::split(test, '\n')) {
    text += upgraded.sub("\\1{{%[^ ]+}} = atomicrmw", attribute_group.sub("\\1", line)) + "\n";
  }
  absl::StrReplaceAll({{"ASSSUMED", "ASSUMED"}}, &text);
  // This version's verifier rejects a phi in a function that does not track liveness.
  if (!absl::StrContains(text, "G_PHI") || absl::StrContains(text, "tracksRegLiveness"))
    return text;
  return absl::StrReplaceAll(text, {{"\nbody: ", "\ntracksRegLiveness: true\nbody: "}});
}

class Checker {
 public:
  void CheckFile(const fs::path& path) {
    Reversed reversed;
    bool unreadable = false;
    for (const Exception& exception : exceptions_) {
      if (!path.string().ends_with("/" + exception.file)) continue;
      if (exception.function == "unreadable") {
        unreadable = true;
        continue;
      }
      reversed.emplace(exception.function, exception.value);
      if (!TestExists(exception.test)) Fail(path, "there is no test " + exception.test);
    }
    const std::string test = Respell(ReadFile(path));
    for (const RunLine& run : ReadRunLines(test)) CheckRun(path, test, run, unreadable, reversed);
  }

  int Finish() const {
    std::cout << agreed_ << " runs agree in full, " << excepted_ << " agree but for " << reversals_
              << " listed verdicts, " << unreadable_ << " are of files that LLVM cannot read; "
              << failures_ << " failures\n";
    return failures_ == 0 && agreed_ > 0 ? 0 : 1;
  }

 private:
  void CheckRun(const fs::path& path, const std::string& test, const RunLine& run, bool unreadable,
                const Reversed& reversed) {
    const auto loaded = TryLoad(test, run.cpu, run.triple);
    if (unreadable) {
      ++unreadable_;
      if (loaded.ok()) Fail(path, "it is listed as unreadable, but can be read");
      return;
    }
    if (!loaded.ok()) return Fail(path, loaded.status().ToString());

    auto check = [&](const Reversed& these) {
      return RunFileCheck(test, run.prefix, PrintInLlvmFormat(**loaded, these));
    };
    if (std::optional<std::string> complaints = check(reversed)) return Fail(path, *complaints);
    ++(reversed.empty() ? agreed_ : excepted_);
    reversals_ += reversed.size();
    for (const auto& each : reversed) {
      Reversed others = reversed;
      others.erase(each);
      if (!check(others)) Fail(path, each.first + " " + each.second + " needs no exception");
    }
  }

  void Fail(const fs::path& path, const std::string& message) {
    std::cout << "FAILED " << path.string() << ": " << message << "\n";
    ++failures_;
  }

  const std::vector<Exception> exceptions_ = ReadExceptions();
  size_t agreed_ = 0;
  size_t excepted_ = 0;
  size_t reversals_ = 0;
  size_t unreadable_ = 0;
  size_t failures_ = 0;
};

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  std::set<std::filesystem::path> tests;
  for (const char* directory : llvm::ArrayRef(argv + 1, argv + argc)) {
    if (!std::filesystem::is_directory(directory)) {
      std::cerr << directory << " is not a directory\n";
      return 2;
    }
    for (const std::filesystem::path& path :
         std::filesystem::recursive_directory_iterator(directory)) {
      if (path.extension() == ".ll" || path.extension() == ".mir") tests.insert(absolute(path));
    }
  }
  lanewise::Checker checker;
  for (const std::filesystem::path& path : tests) checker.CheckFile(path);
  return checker.Finish();
}
