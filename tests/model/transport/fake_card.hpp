// The least that a front end can be: rings are containers, and keys are a map.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "lib/model/transport/engine.hpp"

namespace barehca::model::transport {

inline constexpr u32 test_pd = 7;
inline constexpr u32 good_key = 0x1234;  // all of a card's memory, with every right

struct Region {
  u32 pd = test_pd;
  u64 start = 0;
  u64 length = 0;
  std::set<Right> rights{Right::local_read, Right::local_write, Right::remote_read, Right::remote_write,
                         Right::remote_atomic};
};

/// Memory that is handed out a page at a time, and repeats, so that a huge message needs little of it.
class FakeHost : public Host {
 public:
  static constexpr u64 page_size = 4096;
  static constexpr u64 memory_size = 1 << 20;

  Bytes translate(u64 iova, u64 length, Direction /*direction*/) override {
    return {&memory[iova % memory_size], std::min(length, page_size - iova % page_size)};
  }
  void send_message(u64 /*address*/, u32 /*data*/) override {}
  void set_intx(bool /*asserted*/) override {}

  std::vector<u8> memory = std::vector<u8>(memory_size);
};

class FakeCard final : public FakeHost, public Card, public FrontEnd {
 public:
  FakeCard(World& world, const std::string& name, u64 guid);

  [[nodiscard]] u32 port_count() const override { return 2; }
  LinkEnd& port(u32 number) override { return engine.link_end(number); }
  void inject_catastrophic_error(u8 /*type*/) override { engine.halt(); }

  Bytes reach(const MemoryAccess& access) override;
  void multicast_members(const wire::Gid& group, std::vector<u32>& qpns) override;
  void port_changed(u32 number, bool active) override { port_events.emplace_back(number, active); }

  [[nodiscard]] std::vector<u8> bytes(u64 address, u64 length) const {
    return {memory.data() + address, memory.data() + address + length};
  }

  std::map<u32, Region> regions{{good_key, {.length = memory_size}}};
  std::multimap<wire::Gid, u32> groups;
  std::vector<std::pair<u32, bool>> port_events;
  u32 next_qpn = 0xc80400;
  Engine engine;

 private:
  u64 read_register(u32 /*bar*/, u64 /*offset*/, u32 /*width*/) override { return 0; }
  void write_register(u32 /*bar*/, u64 /*offset*/, u32 /*width*/, u64 /*value*/) override {}
  void reset_function() override { engine.reset(); }
};

SegmentList buffer(u64 address, u32 length, u32 key = good_key);

class FakeQp final : public WorkQueues {
 public:
  using ReceiveQueue = std::deque<std::pair<ReceiveRequest, SegmentList>>;

  /// In INIT.
  FakeQp(FakeCard& card, Service service, const QpAttributes& attributes, ReceiveQueue* srq = nullptr);

  /// Requests are tagged 0, 1, 2 and so on in each queue, and signalled unless `quiet`.
  void post(SendRequest request, const SegmentList& data, bool quiet = false);
  void post_receive(const SegmentList& data);

  template <class Change>
  void modify(QpState to, Change change) {
    QpAttributes attributes = qp->attributes();
    change(attributes);
    qp->modify(to, attributes);
  }
  void modify(QpState to) const { qp->modify(to, qp->attributes()); }

  /// Through RTR to RTS.
  void start(u32 remote_qpn, u32 psn);

  bool fetch_send(SendRequest& request, SegmentList& data) override;
  bool fetch_receive(ReceiveRequest& request, SegmentList& data) override;
  void complete(const Completion& completion) override {
    (completion.is_send ? sent : received).push_back(completion);
  }
  void raise(QpEvent event) override { events.push_back(event); }

  const u32 qpn;
  std::vector<Completion> sent;
  std::vector<Completion> received;
  std::vector<QpEvent> events;
  std::unique_ptr<QueuePair> qp;

 private:
  std::deque<std::pair<SendRequest, SegmentList>> sends_;
  ReceiveQueue own_receives_;
  ReceiveQueue& receives_;
  u64 sends_posted_ = 0;
  u64 receives_posted_ = 0;
};

std::vector<Status> statuses(const std::vector<Completion>& completions);

}  // namespace barehca::model::transport
