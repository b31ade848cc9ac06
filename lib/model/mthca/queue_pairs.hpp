#pragma once

#include "lib/model/mthca/queue_pair.hpp"

namespace barehca::model::mthca {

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

  /// Refuses the command unless the context names the port that this special QP's number stands for.
  void check_special_port(u32 number, const Image<Qpc>& context) const;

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
  std::array<u32, 2> special_bases_{};  // of the QP0 pair and the QP1 pair; 0 for none
};

}  // namespace barehca::model::mthca
