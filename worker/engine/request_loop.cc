#include "worker/engine/request_loop.h"

#include <unistd.h>

#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "llvm/Support/ErrorHandling.h"
#include "proto/notes.h"
#include "worker/codegen/compile.h"
#include "worker/codegen/llvm_setup.h"
#include "worker/codegen/plan.h"
#include "worker/codegen/process_state.h"

namespace lanewise {
namespace {

constexpr int kBufferBytes = 64 << 10;

class RequestLoop {
 public:
  RequestLoop(int socket, EngineProgress& progress)
      : in_(socket, kBufferBytes), out_(socket, kBufferBytes), progress_(progress) {}

  void Run(const absl::Status& sandbox) {
    engine::Setup setup;
    if (!Receive(setup)) return;
    if (!sandbox.ok()) Die(v1::Error::KIND_SERVICE, std::string(sandbox.message()));
    llvm::install_fatal_error_handler(
        [](void* self, const char* reason, bool) {
          static_cast<RequestLoop*>(self)->Die(v1::Error::KIND_CODEGEN, DescribeFatalError(reason));
        },
        this);
    if (absl::Status status = SetUpLlvm(setup); !status.ok()) {
      Die(v1::Error::KIND_INPUT, std::string(status.message()));
    }
    for (engine::Task task; Receive(task); task.Clear()) {
      progress_.function = 0;
      Serve(task);
      engine::Event done;
      done.set_done(true);
      Send(done);
      out_.Flush();
      // Freeing takes a while, which the service can now spend on the results.
      if (!task.has_plan()) loaded_.reset();
    }
  }

 private:
  void Serve(const engine::Task& task) {
    const absl::Status status = Load(task);
    const v1::Error error = MakeError(v1::Error::KIND_INPUT, std::string(status.message()));
    engine::Event event;
    if (task.has_plan()) {
      if (status.ok()) {
        *event.mutable_plan() = PlanModule(*loaded_, task.digest());
      } else {
        *event.mutable_plan()->mutable_module()->mutable_error() = error;
      }
      Send(event);
    } else if (task.has_emit()) {
      if (status.ok()) {
        *event.mutable_emitted() = EmitModule(*loaded_, task.emit().file_type());
      } else {
        *event.mutable_emitted()->mutable_error() = error;
      }
      Send(event);
    } else if (status.ok()) {
      Compile(task.compile());
    } else {
      Die(error.kind(), error.message());
    }
  }

  void Compile(const engine::CompileWork& work) {
    auto update = [this](engine::FunctionUpdate news) {
      engine::Event event;
      *event.mutable_update() = std::move(news);
      Send(event);
      unsent_ = true;
    };
    auto enter = [this](std::optional<uint32_t> function) {
      // What was sent must be out before the next step, which may be the engine's last.
      if (std::exchange(unsent_, false)) out_.Flush();
      progress_.function.store(function ? *function + 1 : 0, std::memory_order_relaxed);
    };
    CompileFunctions(*loaded_, work, {.update = update, .enter = enter});
  }

  absl::Status Load(const engine::Task& task) {
    std::string identity = task.digest() + task.options().SerializeAsString();
    if (loaded_ != nullptr && identity == identity_) return absl::OkStatus();
    loaded_.reset();
    absl::StatusOr<std::unique_ptr<LoadedModule>> loaded =
        LoadedModule::Load(task.content(), task.options());
    if (!loaded.ok()) return loaded.status();
    if (!state_.Admit(**loaded)) _exit(kEngineUnsuited);
    loaded_ = *std::move(loaded);
    identity_ = std::move(identity);
    return absl::OkStatus();
  }

  bool Receive(google::protobuf::MessageLite& message) {
    return google::protobuf::util::ParseDelimitedFromZeroCopyStream(&message, &in_, nullptr);
  }

  void Send(const engine::Event& event) {
    if (!google::protobuf::util::SerializeDelimitedToZeroCopyStream(event, &out_)) _exit(1);
  }

  [[noreturn]] void Die(v1::Error::Kind kind, const std::string& message) {
    engine::Event event;
    *event.mutable_fatal() = MakeError(kind, message);
    Send(event);
    out_.Flush();
    _exit(1);
  }

  google::protobuf::io::FileInputStream in_;
  google::protobuf::io::FileOutputStream out_;
  EngineProgress& progress_;
  ProcessState state_;
  bool unsent_ = false;
  std::unique_ptr<LoadedModule> loaded_;  // Left by a plan, for the task that follows it.
  std::string identity_;
};

}  // namespace

void ServeTasks(int socket, EngineProgress& progress, const absl::Status& sandbox) {
  RequestLoop(socket, progress).Run(sandbox);
}

}  // namespace lanewise
