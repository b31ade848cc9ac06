#include "apps/barehca/bench/protocol.hpp"

#include <nlohmann/json.hpp>

#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::bench {
namespace {

constexpr u64 protocol_version = 1;
constexpr const char* version_key = "barehca_bench";
constexpr std::size_t max_text_bytes = 512;
constexpr int max_nesting = 2;

void send(Connection& connection, const Json& message) {
  connection.send_line(message.dump(-1, ' ', true, Json::error_handler_t::replace));
}

/// A line from the peer.
class Message {
 public:
  explicit Message(Connection& connection) {
    const auto shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth <= max_nesting; };
    fields_ = nlohmann::json::parse(connection.receive_line(), shallow, false);
    if (!fields_.is_object())
      fail(std::errc::protocol_error, "the peer is not barehca bench; check the address");
    if (fields_.contains("error")) fail(std::errc::connection_aborted, "the peer gave up: {}", text("error"));
  }

  void check_version() const {
    if (const u64 version = number(version_key); version != protocol_version) {
      fail(std::errc::protocol_error,
           "the peer speaks version {} of the exchange, and this side {}; run the same barehca on both",
           version, protocol_version);
    }
  }

  template <class T = u64>
  [[nodiscard]] T number(const char* key, u64 least = 0, u64 most = std::numeric_limits<T>::max()) const {
    const auto& value = field(key);
    require(key, value.is_number_unsigned() && value.get<u64>() >= least && value.get<u64>() <= most);
    return value.get<T>();
  }

  [[nodiscard]] bool flag(const char* key) const {
    require(key, field(key).is_boolean());
    return field(key).get<bool>();
  }

  [[nodiscard]] std::string text(const char* key) const { return text_of(key, field(key)); }

  [[nodiscard]] std::vector<Endpoint> endpoints() const {
    const char* const key = "endpoints";
    require(key, field(key).is_array() && field(key).size() <= max_qps);
    std::vector<Endpoint> all;
    for (const auto& value : field(key)) all.push_back(Endpoint::parse(text_of(key, value)));
    return all;
  }

 private:
  static void require(const char* key, bool valid) {
    if (!valid)
      fail(std::errc::protocol_error,
           "the peer's '{}' is missing or invalid; run the same barehca on both sides", key);
  }

  static std::string text_of(const char* key, const nlohmann::json& value) {
    require(key, value.is_string());
    return value.get<std::string>().substr(0, max_text_bytes);
  }

  [[nodiscard]] const nlohmann::json& field(const char* key) const {
    require(key, fields_.contains(key));
    return fields_[key];
  }

  nlohmann::json fields_;
};

/// The first message of each side starts the same way.
Json introduction(const std::string& device, bool model, const std::vector<Endpoint>& endpoints) {
  Json texts = Json::array();
  for (const Endpoint& endpoint : endpoints) texts.push_back(endpoint.serialize());
  return {{version_key, protocol_version}, {"device", device}, {"model", model}, {"endpoints", texts}};
}

class RemotePeer : public Peer {
 public:
  explicit RemotePeer(Connection connection) : connection_{std::move(connection)} {}

  Welcome greet(const Greeting& greeting) override {
    const Workload& workload = greeting.workload;
    Json request = introduction(greeting.device, greeting.model, greeting.endpoints);
    request.update({{"operation", operation_names.of(workload.operation)},
                    {"transport", transport_names.of(workload.transport)},
                    {"qps", workload.qps},
                    {"latency", workload.latency},
                    {"verify", workload.verify}});
    const Message reply = ask(request);
    reply.check_version();
    return {reply.text("device"), reply.flag("model"), reply.endpoints(),
            Remote{reply.number("address"), Key{reply.number<u32>("key")}}, reply.number("bytes")};
  }

  void prepare(const Round& round) override {
    ask({{"step", "prepare"},
         {"first", round.first},
         {"count", round.count},
         {"size", round.size},
         {"slots", round.slots}});
    round_ = round;
  }

  Verdict check() override {
    const Message reply = ask({{"step", "check"}});
    return {reply.number("verified_bytes", 0, u64{round_.count} * round_.size),
            reply.number("errors", 0, round_.count), reply.text("first_error")};
  }

  void finish() override { ask({{"step", "finish"}}); }

 private:
  Message ask(const Json& request) {
    send(connection_, request);
    return Message{connection_};
  }

  Connection connection_;
  Round round_;
};

Served answer_greeting(Connection& connection, Responder& responder) {
  const Message request{connection};
  request.check_version();
  const Workload workload{parse_name(request.text("operation"), operation_names),
                          parse_name(request.text("transport"), transport_names),
                          request.number<u32>("qps", 1, max_qps), request.flag("latency"),
                          request.flag("verify")};
  const Greeting greeting{request.text("device"), request.flag("model"), workload, request.endpoints()};
  const Welcome welcome = responder.greet(greeting);

  Json reply = introduction(welcome.device, welcome.model, welcome.endpoints);
  reply.update({{"address", welcome.buffer.address},
                {"key", value_of(welcome.buffer.key)},
                {"bytes", welcome.buffer_bytes}});
  send(connection, reply);
  return {greeting.device, greeting.model, workload};
}

/// Takes the round's messages as they come, unless the client speaks or leaves first.
void attend_round(const Connection& connection, Responder& responder) {
  Patience patience{responder.timeout()};
  while (responder.expecting() && !(patience.resting() && connection.has_news())) {
    patience.polled(responder.poll(), "a message to arrive");
  }
}

Verdict answer_steps(Connection& connection, Responder& responder) {
  Verdict total;
  for (;;) {
    const Message request{connection};
    const std::string step = request.text("step");
    if (step == "prepare") {
      responder.prepare({request.number("first", 0, max_iterations), request.number<u32>("count"),
                         request.number<u32>("size", 1, max_size), request.number<u32>("slots")});
      send(connection, Json::object());
      attend_round(connection, responder);
    } else if (step == "check") {
      const Verdict verdict = responder.check();
      total += verdict;
      send(connection, {{"verified_bytes", verdict.verified_bytes},
                        {"errors", verdict.errors},
                        {"first_error", verdict.first_error}});
    } else if (step == "finish") {
      send(connection, Json::object());
      return total;
    } else {
      fail(std::errc::protocol_error,
           "the peer asked for the unknown step '{}'; run the same barehca on both sides", step);
    }
  }
}

/// False if the client has gone.
bool try_to_explain(Connection& connection, const Error& error) {
  try {
    send(connection, {{"error", error.what()}});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::unique_ptr<Peer> make_remote_peer(Connection connection) {
  return std::make_unique<RemotePeer>(std::move(connection));
}

Served serve(Connection& connection, Responder& responder) {
  try {
    Served served = answer_greeting(connection, responder);
    served.verdict = answer_steps(connection, responder);
    return served;
  } catch (const Error& error) {
    try_to_explain(connection, error);
    throw;
  }
}

}  // namespace barehca::cli::bench
