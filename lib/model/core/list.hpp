#pragma once

#include "lib/base/immovable.hpp"

namespace barehca::model {

/// A first-in, first-out list whose members carry their own links: joining never allocates, joining twice
/// changes nothing, and a member that is destroyed leaves.
template <class T>
class List : Immovable {
 public:
  class Link : Immovable {
   public:
    explicit Link(T* owner) : owner_{owner} {}
    ~Link() { leave(); }

    [[nodiscard]] bool listed() const { return next_ != this; }

    void leave() {
      previous_->next_ = next_;
      next_->previous_ = previous_;
      previous_ = next_ = this;
    }

   private:
    friend List;
    T* owner_;
    Link* previous_ = this;
    Link* next_ = this;
  };

  [[nodiscard]] bool empty() const { return !ends_.listed(); }

  void push(Link& link) {
    if (link.listed()) return;
    link.previous_ = ends_.previous_;
    link.next_ = &ends_;
    ends_.previous_->next_ = &link;
    ends_.previous_ = &link;
  }

  /// The list must not be empty.
  T& pop() {
    Link& first = *ends_.next_;
    first.leave();
    return *first.owner_;
  }

 private:
  Link ends_{nullptr};
};

}  // namespace barehca::model
