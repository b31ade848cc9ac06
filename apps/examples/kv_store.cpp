// A key-value store whose lookups are RDMA reads, so that they cost the server's CPU nothing.
#include <map>

#include "apps/examples/example.hpp"

namespace example {
namespace {

constexpr const char* help = R"(A key-value store that clients read with one-sided RDMA.

Usage: kv-store serve OWN_IP/PREFIX
       kv-store ask OWN_IP/PREFIX SERVER_IP (KEY | KEY=VALUE)...

KEY prints a value. KEY=VALUE stores one, and reads it back. The card is the one
that BAREHCA_DEVICE names, or else the first.

Example:
  barehca run --model cx3 -- sh -c '
    kv-store serve 10.0.0.1/24 &
    kv-store ask 10.0.0.2/24 10.0.0.1 colour=blue colour'
)";

constexpr std::uint16_t port = 7001;
constexpr std::size_t table_slots = 1024;
constexpr std::size_t most_clients = 64;

/// A read may overlap the server's write, so a slot carries its own checksum. Texts are padded with zeros.
struct Slot {
  std::array<char, 56> key{};
  std::array<char, 192> value{};
  std::uint64_t checksum = sum();

  [[nodiscard]] std::uint64_t sum() const {
    return hash_of({value.data(), value.size()}, hash_of({key.data(), key.size()}));
  }
  [[nodiscard]] bool is_free() const { return key[0] == '\0'; }
};

Slot make_slot(std::string_view key, std::string_view value = {}) {
  Slot slot;
  if (key.empty() || key.size() > slot.key.size() || value.size() > slot.value.size()) {
    throw std::runtime_error{"a key has 1 to 56 bytes, and a value at most 192"};
  }
  std::ranges::copy(key, slot.key.begin());
  std::ranges::copy(value, slot.value.begin());
  slot.checksum = slot.sum();
  return slot;
}

/// Where the key is, or would go: linear probing, over `slot_at(index)`. Nothing if the table is full.
std::optional<std::size_t> place_of(const Slot& wanted, const auto& slot_at) {
  const std::uint64_t home = hash_of({wanted.key.data(), wanted.key.size()});
  for (std::size_t step = 0; step < table_slots; ++step) {
    const std::size_t index = (home + step) % table_slots;
    const Slot& slot = slot_at(index);
    if (slot.is_free() || slot.key == wanted.key) return index;
  }
  return std::nullopt;
}

class Server : Node {
 public:
  [[noreturn]] void serve(const ib::IpInterface& ip) {
    const ib::Listener listener = manager.listen({.address = ib::SocketAddress{.port = port}});
    come_up_as(ip);
    for (;; sleep(patience)) {
      cq.arm();
      while (auto event = manager.next_event()) handle(*event);
      for (ib::Completion done{}; cq.poll({&done, 1}) == 1;) handle(done);
    }
  }

 private:
  struct Session {
    Slot request;
    ib::MemoryRegion region;
    ib::QueuePair qp;
    ib::Connection connection;
  };

  void handle(ib::ConnectionEvent& event) {
    if (event.kind == ib::ConnectionEventKind::request) {
      admit(std::move(event.request));
    } else if (event.kind != ib::ConnectionEventKind::established) {
      sessions_.erase(value_of(event.connection));
    }
  }

  void admit(ib::Connection connection) {
    if (sessions_.size() == most_clients) return connection.reject("too many clients");
    const std::uint64_t id = value_of(connection.id());
    Session& session = sessions_[id];
    try {
      session.region = pd.register_memory(&session.request, sizeof(Slot));
      session.qp = pd.create_rc(
          {.cq = cq, .allow = ib::Access::remote_read, .sizes = {.send_depth = 4, .receive_depth = 1}});
      ib::check(session.qp.post(ib::Receive{.id = id, .into = session.region.slice()}));
      connection.accept(session.qp, {.private_data = encode(table_region_.remote())});
      session.connection = std::move(connection);
    } catch (const ib::Error& error) {
      std::cerr << error.what() << '\n';  // one client's trouble does not stop the others
      sessions_.erase(id);
    }
  }

  /// A client sends a whole slot, and gets an empty message once the server has dealt with it.
  void handle(const ib::Completion& done) {
    Session& session = sessions_.at(done.id);  // destroying a queue pair takes its completions away
    if (done.ok() && done.operation == ib::Operation::send) return;
    if (done.ok() && store(session.request) &&
        session.qp.post(ib::Receive{.id = done.id, .into = session.region.slice()}) &&
        session.qp.post(ib::Send{.id = done.id})) {
      return;
    }
    sessions_.erase(done.id);
  }

  /// False if the request is damaged.
  bool store(const Slot& request) {
    if (request.is_free() || request.checksum != request.sum()) return false;
    const auto index = place_of(request, [this](std::size_t at) { return table_[at]; });
    if (index) table_[*index] = request;
    return true;
  }

  std::vector<Slot> table_{table_slots};
  ib::MemoryRegion table_region_ = pd.register_memory(table_, ib::Access::remote_read);
  std::map<std::uint64_t, Session> sessions_;
};

class Client : Node {
 public:
  Client(const ib::IpInterface& ip, const ib::IpAddress& server) {
    come_up_as(ip);
    connection_ = manager.connect(qp_, {.address = ib::SocketAddress{server, port}});
    connection_.wait_established(patience);
    table_ = decode(connection_.info().private_data);
  }

  std::optional<std::string> get(std::string_view key) {
    const auto index = place_of(make_slot(key), [this](std::size_t at) { return read(at); });
    if (!index || slot_.is_free()) return std::nullopt;
    return std::string{slot_.value.data(), strnlen(slot_.value.data(), slot_.value.size())};
  }

  void put(std::string_view key, std::string_view value) {
    slot_ = make_slot(key, value);
    ib::check(qp_.post(ib::Receive{}));
    ib::check(qp_.post(ib::Send{.from = region_.slice()}));
    ib::check(cq.wait(patience));  // the send and the answer, in either order
    ib::check(cq.wait(patience));
    if (get(key) != value) throw std::runtime_error{"the store is full, or another client has set that key"};
  }

 private:
  Slot read(std::size_t index) {
    constexpr int attempts = 100;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      ib::check(qp_.post(ib::Read{.into = region_.slice(), .from = table_.at(index * sizeof(Slot))}));
      ib::check(cq.wait(patience));
      if (slot_.checksum == slot_.sum()) return slot_;
    }
    throw std::runtime_error{"a slot's checksum stays wrong"};
  }

  Slot slot_;
  ib::MemoryRegion region_ = pd.register_memory(&slot_, sizeof slot_);
  ib::QueuePair qp_ = pd.create_rc({.cq = cq});
  ib::Connection connection_;
  ib::Remote table_;
};

bool act(const Arguments& arguments) {
  if (arguments.size() == 2 && arguments[0] == "serve") Server{}.serve(ib::IpInterface::parse(arguments[1]));
  if (arguments.size() < 4 || arguments[0] != "ask") return false;
  Client client{ib::IpInterface::parse(arguments[1]), ib::IpAddress::parse(arguments[2])};
  for (const std::string_view word : std::span{arguments}.subspan(3)) {
    if (const auto equals = word.find('='); equals != std::string_view::npos) {
      client.put(word.substr(0, equals), word.substr(equals + 1));
    } else if (const auto value = client.get(word)) {
      std::cout << *value << '\n';
    } else {
      throw std::runtime_error{"the store has no key " + std::string{word}};
    }
  }
  return true;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run({argv + 1, argv + argc}, example::help, example::act); }
