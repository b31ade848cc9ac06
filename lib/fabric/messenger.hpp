#pragma once

#include <vector>

#include "lib/agent/service.hpp"
#include "lib/base/immovable.hpp"
#include "lib/fabric/job.hpp"

namespace barehca::fabric {

namespace mad = wire::mad;
using mad::Mad;

/// The way to a node by directed route: this card, the far end of its cable, or a port of the switch there.
struct Path {
  u8 hops = 0;
  u8 switch_port = 0;

  static constexpr Path local() { return {}; }
  static constexpr Path neighbour() { return {1}; }
  static constexpr Path beyond(u8 switch_port) { return {2, switch_port}; }
};

/// A request was refused or not answered. The next sweep starts afresh from what the ports then say.
struct SweepFailed : std::exception {};

/// Sends one port's subnet management requests for one Job at a time. Requests to this card never suspend it.
class Messenger : Immovable {
 public:
  using Responses = std::vector<std::optional<Mad>>;

  Messenger(agent::MadService& service, u8 port) : service_{service}, port_{port} {}

  [[nodiscard]] u8 port() const { return port_; }
  [[nodiscard]] agent::PortStatus status() const { return service_.status(port_); }

  [[nodiscard]] Mad request(Path path, mad::Method method, mad::Attribute attribute, u32 modifier = 0) const;

  /// Sends several at a time. A response is missing if its request was refused or not answered.
  Job<Responses> try_all(std::vector<Mad> requests);

  /// These throw SweepFailed instead.
  Job<std::vector<Mad>> ask_all(std::vector<Mad> requests);
  Job<Mad> ask(Mad request);

  /// Lets the Job go on if its responses have come.
  void resume();

  /// Before the Job is destroyed. Late responses are then ignored.
  void abandon();

 private:
  struct Batch {
    Messenger& messenger;

    [[nodiscard]] bool await_ready() const { return messenger.outstanding_ == 0; }
    void await_suspend(std::coroutine_handle<> job) { messenger.waiting_ = job; }
    void await_resume() const {}
  };

  void send(const Mad& request, std::optional<Mad>& response);

  agent::MadService& service_;
  const u8 port_;
  std::coroutine_handle<> waiting_;
  u32 outstanding_ = 0;
  u64 era_ = 0;
};

template <class Attribute>
Image<Attribute> data_of(const Mad& response) {
  return response.part<Attribute>(mad::data_offset);
}

}  // namespace barehca::fabric
