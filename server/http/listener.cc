#include "server/http/listener.h"

#include <sys/socket.h>

#include <csignal>

#include "proto/status.h"

namespace lanewise::http {

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(Address address, TlsContext tls,
                                                         const Limits& limits) {
  std::unique_ptr<Listener> listener(new Listener);
  ASSIGN_OR_RETURN(listener->descriptor_, Listen(address));
  listener->address_ = std::move(address);
  listener->tls_ = std::move(tls);
  listener->limits_ = limits;
  return listener;
}

Listener::~Listener() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    shutdown(descriptor_.get(), SHUT_RDWR);
    for (Client& client : clients_) {
      if (client.socket != nullptr) client.socket->Interrupt();
    }
  }
  changed_.notify_all();
  if (acceptor_.joinable()) acceptor_.join();
  for (Client& client : clients_) client.thread.join();
}

void Listener::Start(Handler handler) {
  handler_ = std::move(handler);
  acceptor_ = std::jthread([this] { Accept(); });
}

void Listener::Accept() {
  // OpenSSL writes with write(), which raises SIGPIPE. The clients' threads inherit this mask.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  while (true) {
    FileDescriptor accepted(
        accept4(descriptor_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    std::unique_lock lock(mutex_);
    // At the limit, further clients wait in the kernel's queue.
    changed_.wait(lock, [&] {
      clients_.remove_if([](const Client& client) { return client.socket == nullptr; });
      return is_stopping_ || clients_.size() < limits_.connections;
    });
    if (is_stopping_) return;
    if (accepted.get() < 0) {  // Most likely the process is out of descriptors for now.
      changed_.wait_for(lock, std::chrono::milliseconds(50));
      continue;
    }
    Client& client = clients_.emplace_back();
    client.socket = std::make_unique<Socket>(std::move(accepted), tls_);
    client.thread = std::jthread([this, &client] { Serve(client); });
  }
}

void Listener::Serve(Client& client) {
  ServeConnection(*client.socket, limits_, handler_);
  const std::lock_guard lock(mutex_);
  client.socket.reset();
  changed_.notify_all();
}

}  // namespace lanewise::http
