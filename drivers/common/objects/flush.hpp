// A stopped card completes nothing more, so the driver completes what is outstanding in its place.
#pragma once

#include <list>
#include <span>

#include "drivers/common/objects/shared_receive_queue.hpp"

namespace barehca::common {

/// The queues that report to one CQ. For the thread that may use that CQ.
class Flush : Immovable {
 public:
  /// One side of a queue pair.
  struct Source {
    QpRings& qp;
    Operation side;      ///< Send or receive.
    Srq* srq = nullptr;  ///< Stands in for the QP's own receive queue.
  };

  /// The source is flushed for as long as this lives.
  class Entry : Immovable {
   public:
    Entry(Flush& flush, const Source& source)
        : sources_{flush.sources_}, place_{sources_.insert(sources_.end(), source)} {}
    ~Entry() { sources_.erase(place_); }

   private:
    std::list<Source>& sources_;
    std::list<Source>::iterator place_;
  };

  /// Finishes outstanding requests with Status::flushed, and returns how many. Those of a send or receive
  /// queue come in the order in which they were posted.
  std::size_t take(std::span<Completion> into) noexcept;

 private:
  std::list<Source> sources_;
};

}  // namespace barehca::common
