#include "server/http/connection.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "boost/beast/core/flat_buffer.hpp"
#include "boost/beast/http/error.hpp"
#include "boost/beast/http/parser.hpp"
#include "boost/beast/http/status.hpp"
#include "boost/beast/http/string_body.hpp"

namespace lanewise::http {
namespace {

namespace beast = boost::beast;

constexpr size_t kReadBytes = 64 << 10;

class Transaction : public Exchange {
 public:
  // `input` holds what has been read from `socket` and not yet parsed.
  Transaction(Socket& socket, beast::flat_buffer& input, const Limits& limits)
      : socket_(socket), input_(input), limits_(limits) {
    parser_.header_limit(limits.header_bytes);
    parser_.body_limit(UINT64_MAX);  // ReadBody() applies ours, so that the handler hears of it.
  }

  // Returns whether the connection can carry another request.
  bool Run(const Handler& handler) {
    socket_.Allow(limits_.header_time);
    if (const beast::error_code error = ParseUntil([&] { return parser_.is_header_done(); })) {
      if (error == beast::http::error::end_of_stream) return false;
      Send({.status = error == beast::http::error::header_limit ? 431 : 400,
            .content_type = "text/plain"},
           error.message() + "\n");
      return false;
    }
    const auto& header = parser_.get();
    request_.method = header.method_string();
    request_.path = header.target().substr(0, header.target().find('?'));
    for (const auto& field : header) {
      std::string& value =
          request_.headers[absl::AsciiStrToLower(std::string(field.name_string()))];
      value += (value.empty() ? "" : ", ") + std::string(field.value());
    }
    handler(*this);
    if (is_chunked_) Write("0\r\n\r\n");
    return keeps_alive_ && !is_broken_;
  }

  const Request& request() const override { return request_; }

  absl::StatusOr<std::string> ReadBody() override {
    std::string& body = parser_.get().body();
    auto is_too_long = [&] {
      return parser_.content_length().value_or(body.size()) > limits_.body_bytes;
    };
    if (!is_too_long() && absl::EqualsIgnoreCase(request_.headers["expect"], "100-continue")) {
      Write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    socket_.Allow(limits_.body_time);
    if (const auto error = ParseUntil([&] { return is_too_long() || parser_.is_done(); })) {
      return absl::InvalidArgumentError("cannot read the request: " + error.message());
    }
    if (is_too_long()) {
      return absl::OutOfRangeError(absl::StrFormat(
          "the request is over %d bytes: send a module this large with the lanewise program",
          limits_.body_bytes));
    }
    return std::move(body);
  }

  void Send(const Head& head, std::string_view body) override {
    keeps_alive_ = parser_.is_done() && parser_.keep_alive();
    WriteHead(head, absl::StrFormat("Content-Length: %d\r\n", body.size()));
    if (request_.method != "HEAD" && head.status != 304) Write(body);
  }

  // HTTP/1.0 has no chunks, and ends a stream by closing.
  void BeginStream(const Head& head) override {
    is_chunked_ = parser_.get().version() > 10;
    keeps_alive_ = is_chunked_ && parser_.is_done() && parser_.keep_alive();
    WriteHead(head, is_chunked_ ? "Transfer-Encoding: chunked\r\n" : "");
  }

  void SendPart(std::string_view part) override {
    if (part.empty()) return;
    Write(is_chunked_ ? absl::StrFormat("%x\r\n%s\r\n", part.size(), part) : part);
  }

  bool IsAbandoned() override { return is_broken_ || socket_.IsClosedByPeer(); }

 private:
  template <typename Condition>
  beast::error_code ParseUntil(Condition is_met) {
    bool needs_more = input_.size() == 0;
    while (!is_met()) {
      if (needs_more) {
        // The parser bounds the header, but not a chunk's size line or the trailer.
        if (input_.size() > limits_.header_bytes) return beast::http::error::header_limit;
        const size_t size =
            socket_.Read({static_cast<char*>(input_.prepare(kReadBytes).data()), kReadBytes});
        if (size == 0) return beast::http::error::end_of_stream;
        input_.commit(size);
      }
      beast::error_code error;
      input_.consume(parser_.put(input_.data(), error));
      if (error && error != beast::http::error::need_more) return error;
      needs_more = error || input_.size() == 0;
    }
    return {};
  }

  void WriteHead(const Head& head, std::string_view framing) {
    std::string text = absl::StrFormat(
        "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nConnection: %s\r\n%s", head.status,
        std::string(beast::http::obsolete_reason(beast::http::int_to_status(head.status))),
        head.content_type, keeps_alive_ ? "keep-alive" : "close", framing);
    for (const auto& [name, value] : head.headers) {
      absl::StrAppendFormat(&text, "%s: %s\r\n", name, value);
    }
    Write(text + "\r\n");
  }

  void Write(std::string_view bytes) {
    socket_.Allow(limits_.body_time);
    while (!bytes.empty() && !is_broken_) {
      const size_t size = socket_.Write(bytes);
      bytes.remove_prefix(size);
      is_broken_ = size == 0;
    }
  }

  Socket& socket_;
  beast::flat_buffer& input_;
  const Limits& limits_;
  beast::http::request_parser<beast::http::string_body> parser_;
  Request request_;
  bool keeps_alive_ = false;
  bool is_chunked_ = false;
  bool is_broken_ = false;
};

}  // namespace

void ServeConnection(Socket& socket, const Limits& limits, const Handler& handler) {
  beast::flat_buffer input;
  while (Transaction(socket, input, limits).Run(handler)) {
  }
  socket.Finish();
}

}  // namespace lanewise::http
