#include "worker/queue/nats_queue.h"

#include <nats/nats.h>

#include <mutex>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "proto/status.h"

namespace lanewise {
namespace {

// A request that is in flight when the broker restarts waits out all of this.
constexpr int kRequestMilliseconds = 1000;
// A redelivery wakes no one, so an idle worker asks this often.
constexpr absl::Duration kLongestPause = absl::Milliseconds(250);
// Clears what a server leaves behind for good. A ticket that is still needed is pushed again.
constexpr absl::Duration kMaxAge = absl::Hours(24);

template <typename T, void (*Destroy)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), Destroy>>;

absl::Status Check(natsStatus status, const char* doing) {
  if (status == NATS_OK) return absl::OkStatus();
  // The library's detailed text may quote the URL, with its password.
  return absl::UnavailableError(
      absl::StrCat("NATS: cannot ", doing, ": ", natsStatus_GetText(status)));
}

class NatsLease : public Lease {
 public:
  NatsLease(TaskId task, natsConnection* connection, std::string reply_to, absl::Duration length)
      : Lease(task), connection_(connection), reply_to_(std::move(reply_to)), length_(length) {}
  ~NatsLease() override { Reply("-NAK"); }

  void Extend() override {
    if (absl::Now() - extended_ < length_ / 6) return;
    extended_ = absl::Now();
    Reply("+WPI");
  }

  void Finish() override {
    Reply("+ACK");
    reply_to_.clear();
  }

 private:
  // If it is lost, the ticket comes again and the server says that it is done.
  void Reply(const char* word) {
    if (!reply_to_.empty()) natsConnection_PublishString(connection_, reply_to_.c_str(), word);
  }

  natsConnection* connection_;
  std::string reply_to_;
  absl::Duration length_;
  absl::Time extended_ = absl::Now();
};

// Shared with the library's delivery thread, which may outlive the queue.
struct Doorbell {
  absl::Mutex mutex;
  uint64_t rings = 0;
  bool closed = false;
};

class NatsQueue : public TaskQueue {
 public:
  NatsQueue(const std::string& name, absl::Duration lease)
      : stream_("lanewise_" + name), prefix_("lanewise." + name + "."), lease_(lease) {}

  ~NatsQueue() override {
    if (connection_ != nullptr)
      natsConnection_FlushTimeout(connection_.get(), kRequestMilliseconds);
  }

  absl::Status Connect(const NatsOptions& given) {
    natsOptions* raw = nullptr;
    RETURN_IF_ERROR(Check(natsOptions_Create(&raw), "start"));
    const Owned<natsOptions, natsOptions_Destroy> options(raw);
    RETURN_IF_ERROR(Check(natsOptions_SetURL(raw, given.url.c_str()), "use the URL"));
    natsOptions_SetSendAsap(raw, true);
    // A broker that has stalled must not hold up whoever pushes. The library then connects anew.
    natsOptions_SetWriteDeadline(raw, kRequestMilliseconds);
    natsOptions_SetMaxReconnect(raw, -1);
    natsOptions_SetReconnectWait(raw, 200);
    natsOptions_SetPingInterval(raw, 5000);
    natsOptions_SetErrorHandler(
        raw, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
    if (given.url.starts_with("tls://") || !given.ca_file.empty()) natsOptions_SetSecure(raw, true);
    if (!given.ca_file.empty()) {
      RETURN_IF_ERROR(Check(natsOptions_LoadCATrustedCertificates(raw, given.ca_file.c_str()),
                            "read the CA file"));
    }
    if (!given.credentials.empty()) {
      RETURN_IF_ERROR(
          Check(natsOptions_SetUserCredentialsFromFiles(raw, given.credentials.c_str(), nullptr),
                "read the credentials"));
    }
    natsConnection* connection = nullptr;
    // Credentials come before the last "@".
    const std::string connect = "connect to " + given.url.substr(given.url.rfind('@') + 1);
    RETURN_IF_ERROR(Check(natsConnection_Connect(&connection, raw), connect.c_str()));
    connection_.reset(connection);
    jsOptions jetstream;
    jsOptions_Init(&jetstream);
    jetstream.Wait = kRequestMilliseconds;
    jsCtx* context = nullptr;
    RETURN_IF_ERROR(
        Check(natsConnection_JetStream(&context, connection, &jetstream), "use JetStream"));
    jetstream_.reset(context);
    return absl::OkStatus();
  }

  absl::Status MakeStream() {
    const std::string all = prefix_ + ">";
    const char* subjects = all.c_str();
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = stream_.c_str();
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.Discard = js_DiscardNew;
    config.MaxAge = absl::ToInt64Nanoseconds(kMaxAge);
    return Check(js_AddStream(nullptr, jetstream_.get(), &config, nullptr, nullptr),
                 "make the stream (was nats-server started with -js?)");
  }

  absl::Status Empty() {
    return Check(js_PurgeStream(jetstream_.get(), stream_.c_str(), nullptr, nullptr),
                 "empty the stream");
  }

  // It does not wait to hear that the stream has the ticket: `Count` finds what went missing.
  void Push(const Ticket& ticket) override {
    natsConnection_PublishString(connection_.get(),
                                 Subject(ticket.fingerprint, ticket.lane).c_str(),
                                 std::to_string(ticket.task).c_str());
  }

  // A pull waits on only one consumer. So this asks each lane without waiting, and in between
  // sleeps until a plain subscription to the same subjects sees a ticket go by.
  std::unique_ptr<Lease> Pop(std::span<const std::string> fingerprints,
                             absl::Duration timeout) override {
    const absl::Time deadline = absl::Now() + timeout;
    const std::unique_lock turn(turn_, absl::ToChronoTime(deadline));
    if (!turn || !Subscribe()) return nullptr;
    for (absl::Duration pause = absl::Milliseconds(1);;
         pause = std::min(2 * pause, kLongestPause)) {
      uint64_t seen = 0;
      {
        absl::MutexLock lock(&doorbell_->mutex);
        if (doorbell_->closed) return nullptr;
        seen = doorbell_->rings;
      }
      for (Lane lane : {Lane::kInteractive, Lane::kContinuing, Lane::kBatch}) {
        for (const std::string& fingerprint : fingerprints) {
          if (std::unique_ptr<Lease> lease = Pull(fingerprint, lane)) return lease;
        }
      }
      if (absl::Now() >= deadline) return nullptr;
      absl::MutexLock lock(&doorbell_->mutex);
      auto rung = [&] { return doorbell_->closed || doorbell_->rings != seen; };
      // The stream may store a ticket a moment after it goes by.
      if (doorbell_->mutex.AwaitWithDeadline(absl::Condition(&rung),
                                             std::min(deadline, absl::Now() + pause))) {
        pause = absl::Microseconds(100);
      }
    }
  }

  absl::StatusOr<std::map<std::string, size_t>> Count() override {
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = kRequestMilliseconds;
    options.Stream.Info.SubjectsFilter = ">";
    jsStreamInfo* raw = nullptr;
    const natsStatus status =
        js_GetStreamInfo(&raw, jetstream_.get(), stream_.c_str(), &options, nullptr);
    const Owned<jsStreamInfo, jsStreamInfo_Destroy> info(raw);
    RETURN_IF_ERROR(status == NATS_NOT_FOUND ? MakeStream() : Check(status, "reach the broker"));
    std::map<std::string, size_t> counts;
    for (int i = 0;
         info != nullptr && info->State.Subjects != nullptr && i < info->State.Subjects->Count;
         ++i) {
      const jsStreamStateSubject& subject = info->State.Subjects->List[i];
      const std::vector<std::string> words = absl::StrSplit(subject.Subject, '.');
      if (words.size() == 4) counts[words[2]] += subject.Msgs;
    }
    return counts;
  }

  void Close() override {
    absl::MutexLock lock(&doorbell_->mutex);
    doorbell_->closed = true;
  }

 private:
  std::string Subject(const std::string& fingerprint, Lane lane) const {
    return absl::StrCat(prefix_, fingerprint, ".", static_cast<int>(lane));
  }

  bool Subscribe() {
    if (replies_ != nullptr) return true;
    natsSubscription* subscription = nullptr;
    auto* bell = new std::shared_ptr<Doorbell>(doorbell_);
    auto ring = [](natsConnection*, natsSubscription*, natsMsg* message, void* closure) {
      natsMsg_Destroy(message);
      Doorbell& doorbell = **static_cast<std::shared_ptr<Doorbell>*>(closure);
      absl::MutexLock lock(&doorbell.mutex);
      ++doorbell.rings;
    };
    natsOnCompleteCB release = [](void* closure) {
      delete static_cast<std::shared_ptr<Doorbell>*>(closure);
    };
    if (natsConnection_Subscribe(&subscription, connection_.get(), (prefix_ + ">").c_str(), ring,
                                 bell) != NATS_OK) {
      release(bell);
      return false;
    }
    natsSubscription_SetOnCompleteCB(subscription, release, bell);
    passing_.reset(subscription);
    natsInbox* inbox = nullptr;
    if (natsInbox_Create(&inbox) != NATS_OK) return false;
    inbox_ = inbox;
    natsInbox_Destroy(inbox);
    if (natsConnection_SubscribeSync(&subscription, connection_.get(), inbox_.c_str()) != NATS_OK)
      return false;
    replies_.reset(subscription);
    return true;
  }

  // The library's own fetch either waits for a message or, without waiting, has no time limit.
  std::unique_ptr<Lease> Pull(const std::string& fingerprint, Lane lane) {
    if (natsConnection_Status(connection_.get()) != NATS_CONN_STATUS_CONNECTED) return nullptr;
    // First, the answers to requests that timed out.
    for (int pending = 0;
         natsSubscription_GetPending(replies_.get(), &pending, nullptr) == NATS_OK &&
         pending > 0;) {
      if (Answer late = ReadAnswer(); late.lease != nullptr) return std::move(late.lease);
    }
    const std::string consumer = absl::StrCat(fingerprint, "_", static_cast<int>(lane));
    const std::string request = absl::StrCat("$JS.API.CONSUMER.MSG.NEXT.", stream_, ".", consumer);
    if (!consumers_.contains(consumer) && !MakeConsumer(consumer, Subject(fingerprint, lane)))
      return nullptr;
    consumers_.insert(consumer);
    natsConnection_PublishRequestString(connection_.get(), request.c_str(), inbox_.c_str(),
                                        R"({"batch":1,"no_wait":true})");
    Answer answer = ReadAnswer();
    // Silence is all that a broker says if it has lost them.
    if (answer.status != NATS_OK) consumers_.clear();
    return std::move(answer.lease);
  }

  struct Answer {
    natsStatus status;
    std::unique_ptr<Lease> lease;
  };

  Answer ReadAnswer() {
    natsMsg* raw = nullptr;
    Answer answer{.status = natsSubscription_NextMsg(&raw, replies_.get(), kRequestMilliseconds)};
    const Owned<natsMsg, natsMsg_Destroy> message(raw);
    if (message == nullptr || natsMsg_GetReply(raw) == nullptr) return answer;
    // Whatever is not an id is a task that the server does not know, and is finished as such.
    TaskId task = 0;
    if (!absl::SimpleAtoi({natsMsg_GetData(raw), static_cast<size_t>(natsMsg_GetDataLength(raw))},
                          &task))
      task = 0;
    answer.lease =
        std::make_unique<NatsLease>(task, connection_.get(), natsMsg_GetReply(raw), lease_);
    return answer;
  }

  // The server counts a task's tries, so the consumer has no limit of its own.
  bool MakeConsumer(const std::string& name, const std::string& subject) {
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = name.c_str();
    config.FilterSubject = subject.c_str();
    config.AckPolicy = js_AckExplicit;
    config.AckWait = absl::ToInt64Nanoseconds(lease_);
    config.MaxAckPending = 1'000'000;
    return js_AddConsumer(nullptr, jetstream_.get(), stream_.c_str(), &config, nullptr, nullptr) ==
           NATS_OK;
  }

  const std::string stream_;
  const std::string prefix_;
  const absl::Duration lease_;
  const std::shared_ptr<Doorbell> doorbell_ = std::make_shared<Doorbell>();
  Owned<natsConnection, natsConnection_Destroy> connection_;
  Owned<jsCtx, jsCtx_Destroy> jetstream_;

  std::timed_mutex turn_;  // One thread at a time asks the broker, and uses what follows.
  std::string inbox_;
  std::set<std::string> consumers_;  // Those that the broker is known to have.
  Owned<natsSubscription, natsSubscription_Destroy> passing_;
  Owned<natsSubscription, natsSubscription_Destroy> replies_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskQueue>> OpenNatsQueue(const NatsOptions& options,
                                                         const std::string& name, QueueRole role) {
  auto queue = std::make_unique<NatsQueue>(name, options.lease);
  RETURN_IF_ERROR(queue->Connect(options));
  if (role == QueueRole::kOwner) {
    RETURN_IF_ERROR(queue->MakeStream());
    RETURN_IF_ERROR(queue->Empty());
  }
  return queue;
}

}  // namespace lanewise
