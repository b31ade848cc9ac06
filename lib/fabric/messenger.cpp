#include "lib/fabric/messenger.hpp"

#include "lib/agent/directed_route.hpp"

namespace barehca::fabric {
namespace {

constexpr agent::Patience patience{.timeout = std::chrono::milliseconds{100}, .attempts = 10};

/// Subnet management packets have no flow control, and a switch has few buffers for them.
constexpr std::size_t most_at_once = 8;

}  // namespace

Mad Messenger::request(Path path, mad::Method method, mad::Attribute attribute, u32 modifier) const {
  const std::array ports{port_, path.switch_port};
  return agent::make_directed_request(method, attribute, modifier, ConstBytes{ports}.first(path.hops));
}

void Messenger::send(const Mad& request, std::optional<Mad>& response) {
  ++outstanding_;
  service_.request(request, {.port = port_}, patience, [this, &response, era = era_](const Mad* answer) {
    if (era != era_) return;
    --outstanding_;
    if (answer != nullptr && answer->get(mad::header.status) == 0) response = *answer;
  });
}

Job<Messenger::Responses> Messenger::try_all(std::vector<Mad> requests) {
  Responses responses(requests.size());
  for (std::size_t index = 0; index < requests.size(); ++index) {
    send(requests[index], responses[index]);
    if (outstanding_ == most_at_once || index + 1 == requests.size()) co_await Batch{*this};
  }
  co_return responses;
}

Job<std::vector<Mad>> Messenger::ask_all(std::vector<Mad> requests) {
  const Responses responses = co_await try_all(std::move(requests));
  std::vector<Mad> all;
  for (const auto& response : responses) {
    if (!response) throw SweepFailed{};
    all.push_back(*response);
  }
  co_return all;
}

Job<Mad> Messenger::ask(Mad request) {
  const std::vector<Mad> responses = co_await ask_all(std::vector(1, request));
  co_return responses.front();
}

void Messenger::resume() {
  if (waiting_ && outstanding_ == 0) std::exchange(waiting_, {}).resume();
}

void Messenger::abandon() {
  ++era_;
  outstanding_ = 0;
  waiting_ = {};
}

}  // namespace barehca::fabric
