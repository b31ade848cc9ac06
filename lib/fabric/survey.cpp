#include "lib/fabric/survey.hpp"

namespace barehca::fabric {
namespace {

Job<std::vector<Cabled>> find_cables(Messenger& messenger, u8 ports, u8 own_port) {
  std::vector<Cabled> cables;
  std::vector<Mad> requests;
  for (u32 port = 1; port <= ports; ++port) {
    const auto number = static_cast<u8>(port);
    if (number == own_port) continue;
    cables.push_back({number, {messenger, Path::neighbour(), number}, {messenger, Path::beyond(number), 0}});
    requests.push_back(cables.back().switch_port.read_request());
  }
  const std::vector<Mad> responses = co_await messenger.ask_all(std::move(requests));
  for (std::size_t index = 0; index < cables.size(); ++index)
    cables[index].switch_port.take(responses[index]);
  std::erase_if(cables, [](const Cabled& cable) { return cable.switch_port.state() == PortState::down; });
  co_return cables;
}

}  // namespace

Job<Survey> survey_switch(Messenger& messenger, u8 ports, u8 own_port) {
  std::vector<Cabled> cables = co_await find_cables(messenger, ports, own_port);
  std::vector<Mad> requests;
  for (const Cabled& cable : cables) {
    requests.push_back(
        messenger.request(Path::beyond(cable.number), mad::Method::get, mad::Attribute::node_info));
    requests.push_back(cable.card.read_request());
  }
  const Messenger::Responses responses = co_await messenger.try_all(std::move(requests));
  Survey found;
  auto response = responses.begin();
  for (Cabled& cable : cables) {
    const std::optional<Mad>& node = *response++;
    const std::optional<Mad>& port = *response++;
    if (node && data_of<mad::NodeInfo>(*node).get(mad::node_info.type) != mad::NodeType::channel_adapter) {
      found.has_other_switch = true;
    }
    if (node && port) {
      cable.guid = data_of<mad::NodeInfo>(*node).get(mad::node_info.port_guid);
      cable.card.take(*port);
      found.others.push_back(cable);
    } else {
      found.silent.push_back(cable.number);
    }
  }
  co_return found;
}

}  // namespace barehca::fabric
