// EQs and CQs that are driven by doorbells alone, and whose indices wrap at the ring's size.
#pragma once

#include <set>

#include "lib/model/mthca/completion_queue.hpp"
#include "lib/model/mthca/layout/tavor.hpp"

namespace barehca::model::mthca::tavor {

class Eq final : public EventQueue {
 public:
  Eq(Hca& hca, u32 number, const Image<Eqc>& context);

  [[nodiscard]] u32 uar() const { return uar_; }

  void ring(const Image<EqDoorbell>& doorbell);
  void expect_disarm(u32 cqn) { fired_cqs_.insert(cqn); }

  /// Its bit in the cause register.
  [[nodiscard]] bool has_cause() const { return has_cause_; }
  void clear_cause() { has_cause_ = false; }

 private:
  void on_interrupt() override { has_cause_ = true; }
  void set_index(u32 index);
  void disarm(u32 cqn);

  Hca& hca_;
  u32 uar_;
  bool has_cause_ = false;
  std::multiset<u32> fired_cqs_;  // some may be gone
};

class Cq final : public CompletionQueue {
 public:
  Cq(Hca& hca, u32 number, const Image<Cqc>& context);

  void ring_doorbell(const Image<CqDoorbell>& doorbell);

  /// Until this follows an event, arming is ignored.
  void disarm() { fired_ = false; }

  /// For doorbells in plain memory: consumes the entries that were handed back, then checks the last
  /// doorbell.
  void follow_owner_bits();
  void take_last_doorbell(const Image<CqDoorbell>& doorbell);

 private:
  bool refresh_consumer() override { return true; }
  [[nodiscard]] u32 index_of(u32 count) const override { return count & (ring().size() - 1); }
  void on_event(EventQueue* queue) override;
  void on_error(const Image<Eqe>& event) override { error_eq_->post(event); }
  void on_resize() override { awaits_copies_ = waiting() != 0; }

  [[nodiscard]] bool check_consumed(u64 entries, u64 most) const;

  std::shared_ptr<EventQueue> error_eq_;
  bool fired_ = false;
  bool awaits_copies_ =
      false;             // the driver has yet to move entries to the new ring, whose slots look consumed
  u64 handed_back_ = 0;  // and not yet seen in a doorbell
};

}  // namespace barehca::model::mthca::tavor
