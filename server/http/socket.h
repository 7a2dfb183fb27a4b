// TCP sockets with deadlines, and with TLS if there is a certificate.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "openssl/types.h"
#include "proto/address.h"
#include "worker/pool/file_descriptor.h"

namespace lanewise::http {

using TlsContext = std::shared_ptr<SSL_CTX>;

// Both files are PEM. The first may hold a chain.
absl::StatusOr<TlsContext> LoadTls(const std::filesystem::path& certificate,
                                   const std::filesystem::path& key);

// Returns a listening socket, and puts the actual port in `address`.
absl::StatusOr<FileDescriptor> Listen(Address& address);

// An accepted connection. One thread uses it, but any may call Interrupt().
class Socket {
 public:
  // `descriptor` must be non-blocking, and `tls` may be null.
  Socket(FileDescriptor descriptor, const TlsContext& tls);

  // What follows has to be done in this time from now.
  void Allow(absl::Duration time) { deadline_ = absl::Now() + time; }

  // These two move at least one byte. They return 0 at the end of the stream, at the deadline and
  // on an error.
  size_t Read(std::span<char> buffer);
  size_t Write(std::span<const char> bytes);

  bool IsClosedByPeer() const;
  // Ends the stream, and discards what the peer still sends. Closing with unread input would reset
  // the connection, and the peer might lose the response.
  void Finish();
  // Makes every call fail from now on.
  void Interrupt();

 private:
  bool Await(int16_t events) const;
  template <typename Attempt>
  size_t Transfer(int16_t events, Attempt attempt);

  FileDescriptor descriptor_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  absl::Time deadline_;
};

}  // namespace lanewise::http
