// An endpoint's text is one word, which a shell leaves alone:
//
//   bhca1,lid=1,gid=fe80::1,qpn=0x404,psn=0x1a2b,mtu=2048,qkey=0x0,initiator=128,responder=16,transport=rc
//
// The transport is last, so that a line cut short never reads as a smaller number.
#include <barehca/endpoint.hpp>
#include <limits>
#include <map>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/gid_text.hpp"

namespace barehca {
namespace {

constexpr std::string_view format_name = "bhca";
constexpr std::string_view format_version = "bhca1";
constexpr std::size_t longest_text = 1024;

/// Each is taken once, and what is left over is unknown.
class Fields {
 public:
  explicit Fields(std::span<const std::string_view> parts) {
    for (const std::string_view part : parts) {
      const auto equals = part.find('=');
      if (equals == std::string_view::npos) {
        fail(std::errc::invalid_argument,
             "the endpoint has '{}' where name=value should be; was it cut short?", printable(part));
      }
      const std::string_view name = trimmed(part.substr(0, equals));
      if (!values_.emplace(name, trimmed(part.substr(equals + 1))).second) {
        fail(std::errc::invalid_argument, "the endpoint gives {} twice", printable(name));
      }
    }
  }

  template <class Number>
  Number number(std::string_view name) {
    const std::string_view text = take(name);
    const std::optional<u64> value =
        text.starts_with("0x") ? parse_number<u64>(text.substr(2), 16) : parse_number<u64>(text);
    if (!value) reject(name, text, "a number");
    verbs::check_at_most(fmt::format("the endpoint's {}", name), *value, std::numeric_limits<Number>::max());
    return static_cast<Number>(*value);
  }

  Gid gid() {
    const std::string_view text = take("gid");
    const std::optional<Gid> value = verbs::parse_gid(std::string{text});
    if (!value) reject("gid", text, "written as an IPv6 address");
    return *value;
  }

  Transport transport() {
    const std::string_view text = take("transport");
    for (const Transport value : {Transport::rc, Transport::uc, Transport::ud}) {
      if (text == lower_case(verbs::name_of(value))) return value;
    }
    reject("transport", text, "rc, uc or ud");
  }

  void require_all_taken() const {
    if (values_.empty()) return;
    fail(std::errc::invalid_argument, "the endpoint has an unknown field '{}'",
         printable(values_.begin()->first));
  }

 private:
  [[noreturn]] static void reject(std::string_view name, std::string_view text, const char* expected) {
    fail(std::errc::invalid_argument, "the endpoint's {} is '{}', but must be {}", name, printable(text),
         expected);
  }

  std::string_view take(std::string_view name) {
    const auto field = values_.extract(name);
    if (!field) fail(std::errc::invalid_argument, "the endpoint has no {}; was it cut short?", name);
    return field.mapped();
  }

  std::map<std::string_view, std::string_view> values_;
};

void check_version(std::string_view version) {
  if (version == format_version) return;
  if (version.starts_with(format_name) && parse_number<u32>(version.substr(format_name.size()))) {
    fail(std::errc::invalid_argument,
         "the endpoint's format version is {}, but this release reads {}; upgrade barehca", version,
         format_version);
  }
  fail(std::errc::invalid_argument, "'{}' does not begin an endpoint; one starts with '{},'",
       printable(version), format_version);
}

}  // namespace

std::string Endpoint::serialize() const {
  return fmt::format(
      "{},lid={},gid={},qpn={:#x},psn={:#x},mtu={},qkey={:#x},initiator={},responder={},transport={}",
      format_version, value_of(lid), verbs::gid_text(gid), value_of(qpn), psn, mtu, qkey, initiator_depth,
      responder_depth, lower_case(verbs::name_of(transport)));
}

Endpoint Endpoint::parse(std::string_view text) {
  verbs::check_at_most("the length of an endpoint's text", trimmed(text).size(), longest_text);
  const std::string line = lower_case(trimmed(text));
  if (line.empty()) fail(std::errc::invalid_argument, "the endpoint's text is empty");
  const auto parts = split(line, ',');
  check_version(trimmed(parts.front()));
  Fields fields{std::span{parts}.subspan(1)};
  const Endpoint endpoint{
      .transport = fields.transport(),
      .lid = Lid{fields.number<u16>("lid")},
      .gid = fields.gid(),
      .qpn = Qpn{fields.number<u32>("qpn")},
      .psn = fields.number<u32>("psn"),
      .mtu = fields.number<u32>("mtu"),
      .qkey = fields.number<u32>("qkey"),
      .initiator_depth = fields.number<u32>("initiator"),
      .responder_depth = fields.number<u32>("responder"),
  };
  fields.require_all_taken();
  verbs::check_endpoint(endpoint);
  return endpoint;
}

}  // namespace barehca
