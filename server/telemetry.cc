#include "server/telemetry.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_interceptor.h"
#include "proto/log.h"

namespace lanewise {

struct Telemetry::Families {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls = prometheus::BuildCounter()
                                                       .Name("lanewise_calls_total")
                                                       .Help("Calls that have ended.")
                                                       .Register(registry);
  prometheus::Family<prometheus::Histogram>& seconds = prometheus::BuildHistogram()
                                                           .Name("lanewise_call_seconds")
                                                           .Help("How long calls took.")
                                                           .Register(registry);
};

namespace {

using Calls = prometheus::Family<prometheus::Counter>;
using Seconds = prometheus::Family<prometheus::Histogram>;
namespace rpc = grpc::experimental;

class Recorder : public rpc::Interceptor {
 public:
  Recorder(rpc::ServerRpcInfo& call, Calls& calls, Seconds& seconds)
      : call_(call), calls_(calls), seconds_(seconds) {}

  void Intercept(rpc::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(rpc::InterceptionHookPoints::PRE_SEND_STATUS))
      Record(batch->GetSendStatus());
    batch->Proceed();
  }

 private:
  void Record(const grpc::Status& status) {
    const std::string path = call_.method();
    // A caller could make up any number of names.
    const std::string method =
        status.error_code() == grpc::UNIMPLEMENTED ? "unknown" : path.substr(path.rfind('/') + 1);
    const std::string code =
        absl::StatusCodeToString(static_cast<absl::StatusCode>(status.error_code()));
    calls_.Add({{"method", method}, {"code", code}}).Increment();
    seconds_
        .Add({{"method", method}},
             prometheus::Histogram::BucketBoundaries{0.005, 0.02, 0.1, 0.5, 2, 10, 60, 300})
        .Observe(absl::ToDoubleSeconds(absl::Now() - start_));
    // Tools try several versions of reflection in turn.
    if (status.ok() || status.error_code() == grpc::CANCELLED || method == "unknown") return;
    const bool ours =
        status.error_code() == grpc::INTERNAL || status.error_code() == grpc::DATA_LOSS;
    Log(ours ? Level::kError : Level::kWarning, "call_failed",
        {{"method", method},
         {"code", code},
         {"peer", call_.server_context()->peer()},
         {"error", status.error_message()}});
  }

  rpc::ServerRpcInfo& call_;
  Calls& calls_;
  Seconds& seconds_;
  const absl::Time start_ = absl::Now();
};

class RecorderFactory : public rpc::ServerInterceptorFactoryInterface {
 public:
  RecorderFactory(Calls& calls, Seconds& seconds) : calls_(calls), seconds_(seconds) {}
  rpc::Interceptor* CreateServerInterceptor(rpc::ServerRpcInfo* call) override {
    return new Recorder(*call, calls_, seconds_);
  }

 private:
  Calls& calls_;
  Seconds& seconds_;
};

}  // namespace

Telemetry::Telemetry() : families_(std::make_unique<Families>()) {}

Telemetry::~Telemetry() = default;

std::unique_ptr<rpc::ServerInterceptorFactoryInterface> Telemetry::MakeInterceptor() {
  return std::make_unique<RecorderFactory>(families_->calls, families_->seconds);
}

void Telemetry::RecordRefusal(const absl::Status& status) {
  const std::string code = absl::StatusCodeToString(status.code());
  families_->calls.Add({{"method", "unknown"}, {"code", code}}).Increment();
  Log(Level::kWarning, "call_refused", {{"code", code}, {"error", std::string(status.message())}});
}

std::string Telemetry::Text(const v1::Status& status, uint64_t database_bytes) const {
  prometheus::Registry now;
  auto gauge = [&](const char* name, const char* help, double value,
                   const prometheus::Labels& labels = {}) {
    prometheus::BuildGauge().Name(name).Help(help).Register(now).Add(labels).Set(value);
  };
  auto counter = [&](const char* name, const char* help, double value) {
    prometheus::BuildCounter().Name(name).Help(help).Register(now).Add({}).Increment(value);
  };
  double engines = 0;
  double workers = 0;
  for (const v1::Status::Worker& worker : status.workers()) {
    if (!worker.problem().empty()) continue;
    ++workers;
    engines += worker.engines();
  }
  gauge("lanewise_workers",
        "Workers that reach the queue, with the server itself if it has engines.", workers);
  gauge("lanewise_engines", "Tasks that all workers can run at once.", engines);
  gauge("lanewise_queued_modules", "Modules that are not finished.", status.queued_modules());
  gauge("lanewise_waiting_tasks", "Tasks that no worker has taken.",
        status.waiting_interactive_tasks(), {{"lane", "interactive"}});
  gauge("lanewise_waiting_tasks", "Tasks that no worker has taken.", status.waiting_batch_tasks(),
        {{"lane", "batch"}});
  gauge("lanewise_running_tasks", "Tasks that a worker has.", status.running_tasks());
  gauge("lanewise_missing_toolchains", "Toolchains that tasks wait for and no worker has.",
        status.missing_toolchains_size());
  gauge("lanewise_queue_up", "Whether the queue can be reached.",
        status.queue_problem().empty() ? 1 : 0);
  gauge("lanewise_database_bytes", "The size of the database's file.", database_bytes);
  counter("lanewise_tasks_total", "Tasks whose outcome has been taken.", status.completed_tasks());
  counter("lanewise_failed_tasks_total", "Those whose engine did not get to the end.",
          status.failed_tasks());
  counter("lanewise_lost_tasks_total", "Times that a task's worker vanished.", status.lost_tasks());
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(now.Collect()) + serializer.Serialize(families_->registry.Collect());
}

}  // namespace lanewise
