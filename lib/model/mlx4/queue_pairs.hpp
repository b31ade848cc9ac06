#pragma once

#include "lib/model/mlx4/queue_pair.hpp"

namespace barehca::model::mlx4 {

/// The QP table, and the commands on it.
class QueuePairs : Immovable {
 public:
  explicit QueuePairs(Hca& hca);

  void configure_special(const Command& command);
  void modify(const Command& command);
  void to_error(const Command& command);
  void to_reset(const Command& command);
  void query(const Command& command);
  void report_leaks() const { table_.report_leaks(); }

  [[nodiscard]] QueuePair* find(u32 number) const { return table_.find(number); }

  template <class Visit>
  void for_each(Visit visit) const {
    table_.for_each(visit);
  }

 private:
  void create(u32 number, const Image<QpTransition>& mailbox);
  [[nodiscard]] transport::Service service_of(u32 number, const Image<Qpc>& context) const;
  [[nodiscard]] Image<QpTransition> read_mailbox(const Command& command) const;

  Hca& hca_;
  ObjectTable<QueuePair> table_;
  u32 special_base_ = 0;  // 0 for none
};

}  // namespace barehca::model::mlx4
