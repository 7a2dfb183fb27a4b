// Accepts HTTP connections, and serves each on a thread of its own.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/statusor.h"
#include "proto/address.h"
#include "server/http/connection.h"
#include "server/http/exchange.h"
#include "server/http/socket.h"

namespace lanewise::http {

class Listener {
 public:
  // Takes the port. Clients wait until Start(). With a null `tls`, it speaks plain HTTP.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(Address address, TlsContext tls,
                                                        const Limits& limits = {});
  // Cuts the connections, and waits for their handlers to return.
  ~Listener();

  void Start(Handler handler);

  // With the actual port.
  const Address& address() const { return address_; }

 private:
  struct Client {
    std::unique_ptr<Socket> socket;  // Null once its thread is done with it.
    std::jthread thread;
  };

  Listener() = default;
  void Accept();
  void Serve(Client& client);

  Address address_;
  FileDescriptor descriptor_;
  TlsContext tls_;
  Limits limits_;
  Handler handler_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_stopping_ = false;
  std::list<Client> clients_;
  std::jthread acceptor_;
};

}  // namespace lanewise::http
