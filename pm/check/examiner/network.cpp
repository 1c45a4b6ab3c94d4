#include "pm/check/examiner/network.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"

namespace roster::checkup {
namespace {

namespace tcp = transport::tcp;

constexpr std::chrono::seconds call_patience{5};  // a lost SYN is sent again after 1 s and 3 s
constexpr std::size_t message_bytes = 64 << 10;   // several packets of any MTU

tcp::Identity identity_of(const Survey& survey, bool is_calling) {
  tcp::Identity identity{survey.index + (is_calling ? survey.count : 0), 2 * survey.count};
  if (survey.secret.size() != identity.secret.size()) fail("the check's secret is malformed");
  std::ranges::copy(survey.secret, identity.secret.begin());
  return identity;
}

Watch watch_copy(Loop& loop, int descriptor) {
  return {loop, Descriptor(check(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "copy a descriptor"))};
}

}  // namespace

NetworkTrial::NetworkTrial(Loop& loop, const Survey& survey, const std::string& interface)
    : loop_(loop),
      interfaces_(tcp::find_interfaces(interface)),
      listener_(tcp::listen_on(interfaces_, !interface.empty(), false)),
      answering_(std::move(listener_.socket), identity_of(survey, false)),
      calling_(Descriptor(), identity_of(survey, true), call_patience),
      answering_news_(watch_copy(loop, answering_.descriptor())),
      calling_news_(watch_copy(loop, calling_.descriptor())) {
  watch(answering_, &NetworkTrial::answer, answering_news_);
  watch(calling_, &NetworkTrial::send_message, calling_news_);
}

void NetworkTrial::watch(Switchboard& switchboard, void (NetworkTrial::*take)(Switchboard::Outcome),
                         Watch& news) {
  news.when_readable([this, &switchboard, take, &news] {
    for (Switchboard::Outcome& outcome : switchboard.take_outcomes()) {
      if (outcome.peer < 0) throw Error(outcome.failure);
      (this->*take)(std::move(outcome));
    }
    watch(switchboard, take, news);
  });
}

void NetworkTrial::answer(Switchboard::Outcome outcome) {
  std::optional<Stream>& stream = answers_.emplace_back();
  stream.emplace(loop_, std::move(outcome.socket),
                 [&stream, heard = std::size_t{0}](std::string_view bytes) mutable {
                   if ((heard += bytes.size()) == message_bytes) stream->write("\n");
                 });
}

void NetworkTrial::call(const std::vector<Partner>& partners,
                        std::function<void(std::vector<CallResult>)> done) {
  done_ = std::move(done);
  for (const Partner& partner : partners) {
    calls_.try_emplace(partner.index);
    calling_.dial(partner.index,
                  tcp::rank_endpoints(partner.address, interfaces_, partner.is_same_machine));
  }
}

void NetworkTrial::send_message(Switchboard::Outcome outcome) {
  using enum CallResult::Kind;
  const int partner = outcome.peer;
  if (!outcome.socket) return end_call({partner, unconnected, std::move(outcome.failure)});
  const std::string interface = interface_of(outcome.socket.get());
  const auto give_up = [this, partner, interface] {
    end_call({partner, stalled,
              fmt::format("{} KiB sent on {} got no answer", message_bytes >> 10, interface)});
  };
  Call& call = calls_.at(partner);
  call.stream.emplace(
      loop_, std::move(outcome.socket),
      [this, partner, interface](std::string_view) {
        end_call({partner, answered, interface});
      },
      give_up);
  call.stream->write(std::string(message_bytes, '\0'));
  call.deadline.emplace(loop_).start(call_patience.count(), give_up);
}

void NetworkTrial::end_call(CallResult result) {
  Call& call = calls_.at(result.partner);
  if (std::exchange(call.is_over, true)) return;
  if (call.stream) call.stream->close();
  results_.push_back(std::move(result));
  if (results_.size() < calls_.size()) return;
  std::ranges::sort(results_, {}, &CallResult::partner);
  done_(std::move(results_));
}

std::string NetworkTrial::interface_of(int socket) const {
  tcp::Endpoint own;
  socklen_t length = sizeof own.storage;
  check(::getsockname(socket, reinterpret_cast<sockaddr*>(&own.storage), &length),
        "read a TCP socket's address");
  const auto found =
      std::ranges::find(interfaces_, own.host(),
                        [](const tcp::Interface& interface) { return interface.address.host(); });
  return found == interfaces_.end() ? own.host() : found->name;
}

}  // namespace roster::checkup
