#include <sys/epoll.h>

#include <barehca/barehca.hpp>
#include <iostream>
namespace ib = barehca;

// Polls, arms, and polls once more: what arrived before the arming may wake nobody.
std::optional<ib::Completion> poll_then_sleep(ib::CompletionQueue& cq, int epoll) {
  ib::Completion completion{};
  while (cq.poll({&completion, 1}) == 0) {
    cq.arm();
    if (cq.poll({&completion, 1}) == 1) break;
    epoll_event ready{};
    if (epoll_wait(epoll, &ready, 1, 5000) == 0) return std::nullopt;
    cq.acknowledge();
  }
  return completion;
}

int main(int argc, char** argv) try {
  auto device = ib::Device::open(argc > 1 ? argv[1] : "");
  device.port(1).wait_active(std::chrono::seconds{5});
  std::array<char, ib::grh_bytes + 16> inbox{};
  auto pd = device.create_pd();
  auto target = pd.register_memory(inbox);
  auto cq = device.create_cq();
  auto qp = pd.create_ud({.cq = cq, .sizes = {.inline_bytes = 16}});

  const int epoll = epoll_create1(EPOLL_CLOEXEC);
  epoll_event interest{.events = EPOLLIN};
  if (epoll_ctl(epoll, EPOLL_CTL_ADD, cq.descriptor(), &interest) != 0) return 1;

  const ib::Endpoint self = qp.endpoint();
  auto address = pd.create_address({.lid = self.lid});
  ib::check(qp.post(ib::Receive{.id = 1, .into = target.slice()}));
  ib::check(qp.post(ib::Datagram{.from = ib::inline_bytes("awake", 6),
                                 .to = address.to(self.qpn, self.qkey),
                                 .flags = ib::Flags::inline_data | ib::Flags::unsignalled}));

  const auto received = poll_then_sleep(cq, epoll);
  if (!received) return 1;
  ib::check(*received);
  std::cout << &inbox[ib::grh_bytes] << '\n';
} catch (const ib::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
