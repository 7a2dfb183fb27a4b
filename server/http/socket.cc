#include "server/http/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_format.h"
#include "openssl/err.h"
#include "openssl/ssl.h"

namespace lanewise::http {
namespace {

constexpr absl::Duration kLinger = absl::Seconds(2);

void Enable(int descriptor, int level, int option) {
  const int on = 1;
  setsockopt(descriptor, level, option, &on, sizeof on);
}

absl::Status CannotUse(std::string_view what, const std::filesystem::path& file) {
  const auto error = ERR_get_error();
  const char* reason = ERR_SYSTEM_ERROR(error) ? std::strerror(ERR_GET_REASON(error))
                                               : ERR_reason_error_string(error);
  ERR_clear_error();
  return absl::InvalidArgumentError(absl::StrFormat("cannot use %s as the %s: %s", file.string(),
                                                    what, reason != nullptr ? reason : "not PEM"));
}

}  // namespace

absl::StatusOr<TlsContext> LoadTls(const std::filesystem::path& certificate,
                                   const std::filesystem::path& key) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (context == nullptr) return absl::InternalError("OpenSSL cannot start");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    return CannotUse("TLS certificate", certificate);
  }
  if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context.get()))) < 0) {
    return absl::InvalidArgumentError("the TLS certificate " + certificate.string() +
                                      " has expired");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return CannotUse("certificate's key", key);
  }
  return context;
}

absl::StatusOr<FileDescriptor> Listen(Address& address) {
  auto fail = [&](std::string_view reason) {
    return absl::UnavailableError(absl::StrFormat(
        "cannot listen on %s for the dashboard: %s; pass another address with --http",
        address.ToString(), reason));
  };
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    return fail(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  int error = 0;
  // A name may stand for an address of a family that this machine lacks.
  for (const addrinfo* each = found; each != nullptr && error != EADDRINUSE; each = each->ai_next) {
    FileDescriptor listener(socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    Enable(listener.get(), SOL_SOCKET, SO_REUSEADDR);
    sockaddr_in6 bound{};  // The port has the same place in both families.
    socklen_t size = sizeof bound;
    if (bind(listener.get(), each->ai_addr, each->ai_addrlen) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0 &&
        getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size) == 0) {
      address.port = ntohs(bound.sin6_port);
      return listener;
    }
    error = errno;
  }
  return fail(std::strerror(error));
}

Socket::Socket(FileDescriptor descriptor, const TlsContext& tls)
    : descriptor_(std::move(descriptor)), tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free) {
  Enable(descriptor_.get(), IPPROTO_TCP, TCP_NODELAY);
  if (tls_ != nullptr) {
    SSL_set_fd(tls_.get(), descriptor_.get());
    SSL_set_accept_state(tls_.get());  // The first read shakes hands.
  } else if (tls != nullptr) {
    Interrupt();
  }
}

bool Socket::Await(int16_t events) const {
  pollfd wanted{.fd = descriptor_.get(), .events = events};
  const int64_t left = absl::ToInt64Milliseconds(deadline_ - absl::Now());
  return left > 0 && (poll(&wanted, 1, left) > 0 || errno == EINTR);
}

template <typename Attempt>
size_t Socket::Transfer(int16_t events, Attempt attempt) {
  while (absl::Now() < deadline_) {
    if (tls_ != nullptr) ERR_clear_error();
    const int moved = attempt();
    if (moved > 0) return moved;
    if (tls_ != nullptr) {
      const int error = SSL_get_error(tls_.get(), moved);
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) break;
      events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
      break;
    }
    if (!Await(events)) break;
  }
  return 0;
}

size_t Socket::Read(std::span<char> buffer) {
  const int size = std::min<size_t>(buffer.size(), INT32_MAX);
  return Transfer(POLLIN, [&] {
    return tls_ ? SSL_read(tls_.get(), buffer.data(), size)
                : read(descriptor_.get(), buffer.data(), size);
  });
}

size_t Socket::Write(std::span<const char> bytes) {
  const int size = std::min<size_t>(bytes.size(), INT32_MAX);
  return Transfer(POLLOUT, [&] {
    return tls_ ? SSL_write(tls_.get(), bytes.data(), size)
                : write(descriptor_.get(), bytes.data(), size);
  });
}

bool Socket::IsClosedByPeer() const {
  pollfd closed{.fd = descriptor_.get(), .events = POLLRDHUP};
  return poll(&closed, 1, 0) > 0;
}

void Socket::Finish() {
  if (tls_ != nullptr) SSL_shutdown(tls_.get());
  tls_.reset();
  shutdown(descriptor_.get(), SHUT_WR);
  Allow(kLinger);
  std::array<char, 16384> discarded;
  while (Read(discarded) > 0) {
  }
}

void Socket::Interrupt() { shutdown(descriptor_.get(), SHUT_RDWR); }

}  // namespace lanewise::http
