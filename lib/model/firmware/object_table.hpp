// The tables that INIT_HCA places in ICM, and the objects that live in them.
#pragma once

#include <memory>
#include <unordered_map>

#include "lib/model/firmware/hca_rules.hpp"
#include "lib/model/firmware/icm_map.hpp"

namespace barehca::model {

struct Table {
  std::string_view name;
  u64 base = 0;
  u64 entry_bytes = 0;
  u64 entries = 0;
  u64 reserved = 0;

  [[nodiscard]] IcmRange range() const { return {base, entries * entry_bytes}; }
  [[nodiscard]] IcmRange reserved_range() const { return {base, reserved * entry_bytes}; }
  [[nodiscard]] IcmRange usable_range() const {
    return {reserved_range().end(), (entries - reserved) * entry_bytes};
  }

  /// The bits of a number above the table's index are the driver's to choose.
  [[nodiscard]] u32 index_of(u32 number) const { return number & (entries - 1); }
  [[nodiscard]] IcmRange entry(u32 number) const {
    return {base + index_of(number) * entry_bytes, entry_bytes};
  }
};

/// Refuses a table of more entries than the card supports.
u64 table_entries(Card& card, std::string_view name, u32 log_entries, u32 log_limit);

/// Checks where the tables lie, and lets each one that has no size reach to the next.
void place_tables(Card& card, std::vector<Table*> tables, u64 icm_size);

/// The same in any memory, where no table takes up less than `least_bytes`.
void place_tables(Card& card, std::vector<Table*> tables, IcmRange space, u64 least_bytes);

/// The live objects of one table. An object has number(), and is in use while others share it.
template <class Object>
class ObjectTable : Immovable {
 public:
  ObjectTable(Card& card, const Table& table) : card_{card}, table_{table} {}

  /// Null unless all bits of the number match.
  [[nodiscard]] Object* find(u32 number) const {
    const auto found = objects_.find(table_.index_of(number));
    return found != objects_.end() && found->second->number() == number ? found->second.get() : nullptr;
  }

  /// Null if the entry is free. Refuses a reserved entry, and one that lives under another number.
  [[nodiscard]] std::shared_ptr<Object> lookup(u32 number) const {
    if (table_.index_of(number) < table_.reserved) {
      refuse(card_, hca_rules.object_reserved, "named {} {:#x}, but the first {} are reserved", table_.name,
             number, table_.reserved);
    }
    const auto found = objects_.find(table_.index_of(number));
    if (found == objects_.end()) return nullptr;
    if (found->second->number() != number) {
      refuse(card_, hca_rules.object_state, "named {} {:#x}, but that entry holds {:#x}", table_.name, number,
             found->second->number());
    }
    return found->second;
  }

  [[nodiscard]] std::shared_ptr<Object> get(u32 number) const {
    auto object = lookup(number);
    if (!object)
      refuse(card_, hca_rules.object_state, "named {} {:#x}, which does not exist", table_.name, number);
    return object;
  }

  /// Its arguments are those of Object's constructor.
  template <class... Args>
  void create(u32 number, Args&&... arguments) {
    create_by(number, [&] { return std::make_shared<Object>(std::forward<Args>(arguments)...); });
  }

  /// `make` is called only if the entry is free.
  template <class Make>
  void create_by(u32 number, Make make) {
    if (lookup(number)) refuse(card_, hca_rules.object_state, "created {} {:#x} twice", table_.name, number);
    objects_.emplace(table_.index_of(number), make());
  }

  /// Hands the object over for its last steps.
  std::shared_ptr<Object> take(u32 number) {
    auto object = get(number);
    if (const long users = object.use_count() - 2; users > 0) {  // less the table's share and this one
      refuse(card_, hca_rules.object_in_use, "destroyed {} {:#x}, which is still in use", table_.name,
             number);
    }
    objects_.erase(table_.index_of(number));
    return object;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [index, object] : objects_) visit(*object);
  }

  void report_leaks() const {
    if (!objects_.empty())
      card_.report(hca_rules.object_leaked, "left {} of type {}", objects_.size(), table_.name);
  }

 private:
  Card& card_;
  const Table& table_;
  std::unordered_map<u32, std::shared_ptr<Object>> objects_;
};

}  // namespace barehca::model
