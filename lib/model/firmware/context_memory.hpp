// Where a card keeps its tables: ICM, or memory of its own.
#pragma once

#include "lib/model/firmware/command.hpp"

namespace barehca::model {

struct IcmRange {
  u64 start = 0;
  u64 bytes = 0;

  [[nodiscard]] u64 end() const { return start + bytes; }
  [[nodiscard]] bool contains(u64 address, u64 length = 1) const {
    return address >= start && length <= bytes && address - start <= bytes - length;
  }
};

class ContextMemory : Immovable {
 public:
  /// These need addresses that an IcmHold covers.
  virtual void read(u64 address, Bytes into) = 0;
  virtual void write(u64 address, ConstBytes from) = 0;

  [[nodiscard]] virtual Card& card() const = 0;

 protected:
  ~ContextMemory() = default;

 private:
  friend class IcmHold;
  virtual void hold(IcmRange range, std::string_view what) = 0;
  virtual void release(IcmRange range) = 0;
};

/// Keeps a range from being unmapped. Refuses the command if it is not mapped now.
class IcmHold : Immovable {
 public:
  IcmHold(ContextMemory& icm, IcmRange range, std::string_view what);
  ~IcmHold();

 private:
  ContextMemory& icm_;
  IcmRange range_;
};

/// An object's place in a table. Its content is stored scrambled, so a driver can make no use of it.
class IcmEntry : Immovable {
 public:
  /// `what` must outlive the entry.
  IcmEntry(ContextMemory& icm, IcmRange range, std::string_view what);

  /// Replaces the content, padded with zeros, after checking that nobody else has written it.
  void store(ConstBytes content);
  void verify() const;

  /// Leaves the entry as a fresh page has it. The destructor does not: a reset touches no memory.
  void erase();

 private:
  ContextMemory& icm_;
  IcmRange range_;
  std::string_view what_;
  IcmHold hold_;
  std::vector<u8> stored_;
};

}  // namespace barehca::model
