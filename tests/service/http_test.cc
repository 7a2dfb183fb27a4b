// What the command line cannot set: the listener's limits, and TLS.

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstdio>

#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/http/listener.h"
#include "server/http/origin_policy.h"

namespace lanewise::http {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr std::string_view kPost = "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi";

std::unique_ptr<Listener> StartEcho(const Limits& limits, TlsContext tls = nullptr) {
  auto listener = Listener::Open({.host = "127.0.0.1"}, std::move(tls), limits).value();
  listener->Start([](Exchange& exchange) {
    const absl::StatusOr<std::string> body = exchange.ReadBody();
    exchange.Send({.content_type = "text/plain"}, body.ok() ? *body : body.status().ToString());
  });
  return listener;
}

FileDescriptor Send(const Listener& listener, std::string_view bytes) {
  FileDescriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(listener.address().port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  EXPECT_EQ(write(client.get(), bytes.data(), bytes.size()), std::ssize(bytes));
  return client;
}

// What comes until the text ends with `end`. Adds "<closed>" or "<silent>" if it stops short.
std::string Receive(const FileDescriptor& client, std::string_view end, int milliseconds = 30'000) {
  std::string text;
  pollfd readable{.fd = client.get(), .events = POLLIN};
  for (char byte = 0; !text.ends_with(end); text += byte) {
    if (poll(&readable, 1, milliseconds) == 0) return text + "<silent>";
    if (read(client.get(), &byte, 1) != 1) return text + "<closed>";
  }
  return text;
}

std::string OutputOf(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the test's own command.
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  std::string output;
  for (int byte = 0; (byte = fgetc(pipe.get())) != EOF;) output += static_cast<char>(byte);
  return output;
}

TEST(Http, AnswersPipelinedRequestsInOrder) {
  const auto listener = StartEcho({});
  const FileDescriptor client = Send(*listener, std::string(kPost) + std::string(kPost));
  EXPECT_THAT(Receive(client, "hi"), HasSubstr("keep-alive"));
  EXPECT_THAT(Receive(client, "hi"), EndsWith("\r\n\r\nhi"));
}

TEST(Http, DropsAClientThatStalls) {
  const absl::Duration moment = absl::Milliseconds(50);
  const auto listener = StartEcho({.header_time = moment, .body_time = moment});
  EXPECT_EQ(Receive(Send(*listener, "GET / HT"), "never"), "<closed>");
  EXPECT_THAT(Receive(Send(*listener, kPost.substr(0, kPost.size() - 1)), "never"),
              EndsWith("<closed>"));
}

TEST(Http, BoundsABodyThatComesInChunks) {
  const auto listener = StartEcho({.body_bytes = 3});
  const FileDescriptor client = Send(
      *listener, "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n2\r\ncd\r\n");
  EXPECT_THAT(Receive(client, "never"), HasSubstr("OUT_OF_RANGE"));
}

TEST(Http, MakesClientsBeyondTheLimitWait) {
  const auto listener = StartEcho({.connections = 1});
  FileDescriptor first = Send(*listener, kPost);
  EXPECT_THAT(Receive(first, "hi"), EndsWith("hi"));
  const FileDescriptor second = Send(*listener, kPost);
  EXPECT_EQ(Receive(second, "hi", 200), "<silent>");
  first = FileDescriptor();
  EXPECT_THAT(Receive(second, "hi"), EndsWith("hi"));
}

TEST(Http, SpeaksOnlyTlsWithACertificate) {
  const std::string pem = absl::StrFormat("%s/http-%d.pem", testing::TempDir(), getpid());
  EXPECT_THAT(std::string(LoadTls(pem, pem).status().message()), HasSubstr("No such file"));
  OutputOf(absl::StrFormat(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
      "-addext subjectAltName=IP:127.0.0.1 -keyout '%s' -out '%s' 2>&1",
      pem, pem));
  const auto listener = StartEcho({}, LoadTls(pem, pem).value());
  EXPECT_THAT(Receive(Send(*listener, kPost), "HTTP"), EndsWith("<closed>"));
  EXPECT_EQ(OutputOf(absl::StrFormat("head -c 5000000 /dev/zero | curl -s --noproxy '*' --cacert "
                                     "'%s' --data-binary @- https://%s/ | wc -c",
                                     pem, listener->address().ToString())),
            "5000000\n");
  std::filesystem::remove(pem);
}

TEST(OriginPolicy, AScraperMayUseAnyNameOnlyBeyondLoopback) {
  auto admits = [](const char* listening, const char* path) {
    return OriginPolicy::Create({listening, 7451}, true, "https://lanewise.example")
        ->Check({"GET", path, {{"host", "server:7451"}}})
        .ok();
  };
  EXPECT_TRUE(admits("0.0.0.0", "/metrics"));
  EXPECT_FALSE(admits("0.0.0.0", "/"));
  EXPECT_FALSE(admits("127.0.0.1", "/metrics"));
}

}  // namespace
}  // namespace lanewise::http
