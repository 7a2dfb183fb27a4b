#include "worker/queue/nats_queue.h"

#include <mutex>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "proto/status.h"
#include "worker/queue/nats_connection.h"

namespace lanewise {
namespace {

// A redelivery wakes no one, so an idle worker asks this often.
constexpr absl::Duration kLongestPause = absl::Milliseconds(250);
// Clears what a server leaves behind for good. A ticket that is still needed is pushed again.
constexpr absl::Duration kMaxAge = absl::Hours(24);

using Link = std::shared_ptr<NatsConnection>;

class NatsLease : public Lease {
 public:
  NatsLease(TaskId task, Link link, std::string reply_to, absl::Duration length)
      : Lease(task), link_(std::move(link)), reply_to_(std::move(reply_to)), length_(length) {}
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
    if (!reply_to_.empty())
      natsConnection_PublishString(link_->nats.get(), reply_to_.c_str(), word);
  }

  Link link_;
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
  NatsQueue(NatsOptions options, const std::string& name, QueueRole role, Link link)
      : options_(std::move(options)),
        role_(role),
        stream_("lanewise_" + name),
        prefix_("lanewise." + name + "."),
        link_(std::move(link)) {}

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
    return NatsStatus(js_AddStream(nullptr, link()->jetstream.get(), &config, nullptr, nullptr),
                      "make the stream (was nats-server started with -js?)");
  }

  absl::Status Empty() {
    return NatsStatus(js_PurgeStream(link()->jetstream.get(), stream_.c_str(), nullptr, nullptr),
                      "empty the stream");
  }

  // It does not wait to hear that the stream has the ticket: `Count` finds what went missing.
  void Push(const Ticket& ticket) override {
    natsConnection_PublishString(link()->nats.get(),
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
    if (natsConnection_IsClosed(link()->nats.get())) {
      ASSIGN_OR_RETURN(Link fresh, NatsConnection::Open(options_));
      absl::MutexLock lock(&mutex_);
      link_.swap(fresh);
    }
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = kNatsRequestMilliseconds;
    options.Stream.Info.SubjectsFilter = ">";
    jsStreamInfo* raw = nullptr;
    const natsStatus status =
        js_GetStreamInfo(&raw, link()->jetstream.get(), stream_.c_str(), &options, nullptr);
    const NatsOwned<jsStreamInfo, jsStreamInfo_Destroy> info(raw);
    if (role_ == QueueRole::kWorker && (status == NATS_NOT_FOUND || status == NATS_NO_RESPONDERS)) {
      return absl::UnavailableError(
          "NATS: the broker has no queue of this server: check that --nats is the server's");
    }
    RETURN_IF_ERROR(status == NATS_NOT_FOUND ? MakeStream()
                                             : NatsStatus(status, "reach the broker"));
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

  Link link() {
    absl::MutexLock lock(&mutex_);
    return link_;
  }

  bool Subscribe() {
    if (pulling_ == link() && replies_ != nullptr) return true;
    pulling_ = link();
    replies_.reset();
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
    if (natsConnection_Subscribe(&subscription, pulling_->nats.get(), (prefix_ + ">").c_str(), ring,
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
    if (natsConnection_SubscribeSync(&subscription, pulling_->nats.get(), inbox_.c_str()) !=
        NATS_OK)
      return false;
    replies_.reset(subscription);
    return true;
  }

  // The library's own fetch either waits for a message or, without waiting, has no time limit.
  std::unique_ptr<Lease> Pull(const std::string& fingerprint, Lane lane) {
    if (natsConnection_Status(pulling_->nats.get()) != NATS_CONN_STATUS_CONNECTED) return nullptr;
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
    natsConnection_PublishRequestString(pulling_->nats.get(), request.c_str(), inbox_.c_str(),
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
    Answer answer{.status =
                      natsSubscription_NextMsg(&raw, replies_.get(), kNatsRequestMilliseconds)};
    const NatsOwned<natsMsg, natsMsg_Destroy> message(raw);
    if (message == nullptr || natsMsg_GetReply(raw) == nullptr) return answer;
    // Whatever is not an id is a task that the server does not know, and is finished as such.
    TaskId task = 0;
    if (!absl::SimpleAtoi({natsMsg_GetData(raw), static_cast<size_t>(natsMsg_GetDataLength(raw))},
                          &task))
      task = 0;
    answer.lease =
        std::make_unique<NatsLease>(task, pulling_, natsMsg_GetReply(raw), options_.lease);
    return answer;
  }

  // The server counts a task's tries, so the consumer has no limit of its own.
  bool MakeConsumer(const std::string& name, const std::string& subject) {
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = name.c_str();
    config.FilterSubject = subject.c_str();
    config.AckPolicy = js_AckExplicit;
    config.AckWait = absl::ToInt64Nanoseconds(options_.lease);
    config.MaxAckPending = 1'000'000;
    return js_AddConsumer(nullptr, pulling_->jetstream.get(), stream_.c_str(), &config, nullptr,
                          nullptr) == NATS_OK;
  }

  const NatsOptions options_;
  const QueueRole role_;
  const std::string stream_;
  const std::string prefix_;
  const std::shared_ptr<Doorbell> doorbell_ = std::make_shared<Doorbell>();
  absl::Mutex mutex_;
  Link link_ ABSL_GUARDED_BY(mutex_);

  std::timed_mutex turn_;  // One thread at a time asks the broker, and uses what follows.
  Link pulling_;
  std::string inbox_;
  std::set<std::string> consumers_;  // Those that the broker is known to have.
  NatsOwned<natsSubscription, natsSubscription_Destroy> passing_;
  NatsOwned<natsSubscription, natsSubscription_Destroy> replies_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskQueue>> OpenNatsQueue(const NatsOptions& options,
                                                         const std::string& name, QueueRole role) {
  ASSIGN_OR_RETURN(Link link, NatsConnection::Open(options));
  auto queue = std::make_unique<NatsQueue>(options, name, role, std::move(link));
  if (role == QueueRole::kOwner) {
    RETURN_IF_ERROR(queue->MakeStream());
    RETURN_IF_ERROR(queue->Empty());
  }
  return queue;
}

}  // namespace lanewise
