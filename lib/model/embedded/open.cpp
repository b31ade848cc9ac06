#include "lib/model/embedded/open.hpp"

#include "lib/model/embedded/control.hpp"
#include "lib/model/embedded/function.hpp"

namespace barehca::model::embedded {
namespace {

OpenCard open_end(const std::shared_ptr<Rig>& rig, const Options& options, std::string name,
                  const Log::Sink& log) {
  const Runner::Turn turn{rig->runner()};
  const Rig::End end = rig->prepare_end(options);
  auto control = std::make_shared<Control>(rig, end);
  return {make_function(rig, end, std::move(name), options.doorbell_in_memory, log), std::move(control)};
}

/// A rig that only a Model keeps alive must not stand in the way of a different one of the same name.
bool is_obsolete(Rig& rig, const Options& options) {
  const Runner::Turn turn{rig.runner()};
  return !rig.in_use() && rig.runner().stepped() != options.stepped;
}

OpenCard open_on_named_cable(const Options& options, std::string name, const Log::Sink& log) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Rig>> rigs;

  const std::scoped_lock lock{mutex};
  std::erase_if(rigs, [](const auto& entry) { return entry.second.expired(); });
  auto rig = rigs[options.cable].lock();
  if (!rig || is_obsolete(*rig, options)) rigs[options.cable] = rig = std::make_shared<Rig>(options);
  return open_end(rig, options, std::move(name), log);
}

}  // namespace

Opened open(const Options& options, const Log::Sink& log) {
  const std::string name = "model:" + options.profile;
  if (!options.cable.empty()) return {.card = open_on_named_cable(options, name, log)};

  const auto rig = std::make_shared<Rig>(options);
  Opened opened{.card = open_end(rig, options, name, log)};
  if (options.on_switch()) {
    opened.card.on_empty_poll = [rig] { rig->runner().borrow_this_thread(); };
    return opened;
  }
  const Options plain{.profile = options.profile, .stepped = options.stepped, .seed = options.seed + 1};
  opened.companion = open_end(rig, plain, name + " (companion)", log);
  return opened;
}

}  // namespace barehca::model::embedded
