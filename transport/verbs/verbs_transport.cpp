#include "transport/verbs/verbs_transport.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <thread>

namespace roster::transport::verbs {
namespace {

constexpr std::chrono::seconds goodbye_patience{10};
constexpr std::chrono::milliseconds last_ack_patience{200};
constexpr std::chrono::microseconds goodbye_pause{100};
constexpr std::uint32_t packets_per_fresh_notice = 1 << 20;
constexpr std::size_t most_peers_named = 4;

using CompletionBatch = std::array<ibv_wc, 16>;

Rails open_rails(std::vector<LocalPort> ports, const Options& options) {
  allow_locked_memory();
  Rails rails;
  for (LocalPort& port : ports) rails.push_back(std::make_unique<Rail>(std::move(port), options));
  return rails;
}

}  // namespace

VerbsTransport::VerbsTransport(Receiver& receiver, std::vector<LocalPort> ports,
                               const Options& options, Owner owner)
    : receiver_(receiver),
      owner_(std::move(owner)),
      rails_(open_rails(std::move(ports), options)),
      pool_(*rails_[0], owner_.size),
      work_(rails_, counts_),
      bulk_(rails_, work_, options, owner_, counts_),
      rings_(*rails_[0], options.rings, [this](Link& link) { owe_notice(link); }),
      connector_(rails_, pool_, owner_.rank, owner_.size),
      links_by_peer_(owner_.size),
      is_dialled_(owner_.size),
      credit_desk_(connector_, pool_, links_, counts_),
      epoll_(check(::epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor")) {
  const auto watch = [&](int descriptor) {
    epoll_event event{.events = EPOLLIN};
    check(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event), "watch an adapter");
  };
  watch(connector_.descriptor());
  for (const auto& rail : rails_) watch(rail->completions().descriptor());
}

bool VerbsTransport::poll() {
  bool has_moved = connector_.has_news();
  if (has_moved) take_news();
  for (Ring& ring : rings_.all()) {
    if (ring.state != Ring::State::shut) has_moved |= drain_ring(*ring.link, false);
  }
  for (const auto& rail : rails_) has_moved |= poll_rail(*rail);
  if (!debtors_.empty()) pay_debts();
  bulk_.advance();
  return credit_desk_.advance() || has_moved;
}

void VerbsTransport::take_news() {
  using Kind = Connector::News::Kind;
  for (const auto& [kind, link, count, failure] : connector_.take_news()) {
    if (is_closing_ && kind != Kind::joined) continue;
    switch (kind) {
      case Kind::joined:
        links_.push_back(links_by_peer_[link->peer] = link);
        counts_.connections.add(0);
        break;
      case Kind::ready: link->is_ready = true; break;
      case Kind::asked: credit_desk_.note_ask(*link, count); break;
      case Kind::granted:
      case Kind::recalled:
        link->learn(count, link->out.ring_taken);
        if (kind == Kind::recalled) release_credit(*link);
        break;
      case Kind::failed: lose(link, failure);
    }
  }
}

bool VerbsTransport::poll_rail(const Rail& rail) {
  CompletionBatch room;
  const auto completions = rail.completions().take(room);
  for (const ibv_wc& completion : completions) {
    if (completion.status != IBV_WC_SUCCESS) [[unlikely]] {
      take_news();  // the adapter may have told the cause
      lose(link_of(rail, completion),
           fmt::format("{} reports: {} (vendor code {:#x})", rail.local().name(),
                       ibv().wc_status_str(completion.status), completion.vendor_err));
    }
    ReceivePool::is_receive(completion) ? on_arrival(completion) : on_departure(completion);
  }
  return !completions.empty();
}

void VerbsTransport::on_arrival(const ibv_wc& completion) {
  Frame& frame = pool_.frame(completion);
  if (links_by_peer_.at(frame.source) == nullptr) take_news();
  Link& link = *links_by_peer_[frame.source];
  link.is_ready = true;
  // A send completes only after the writes that were posted before it have landed.
  if (frame.sequence != link.in.sequence && link.in.ring != nullptr) drain_ring(link, true);
  if (frame.sequence != link.in.sequence) lose(&link, "a packet came out of order");
  deliver(link, frame);
  if (fits_slot(frame.header.size)) rings_.note_send(link);
  if (pool_.recycle(completion, link)) owe_notice(link);
}

void VerbsTransport::on_departure(const ibv_wc& completion) {
  const Operation operation = work_.finish(completion);
  if (operation.is_look) {
    drain_ring(*operation.link, true);
    rings_.note_look(*operation.link);
  } else if (operation.read != nullptr) {
    if (const auto token = bulk_.finish(operation)) receiver_.read_finished(*token);
  }
}

bool VerbsTransport::drain_ring(Link& link, bool is_forced) {
  std::uint32_t taken = 0;
  for (bool wants_more = true; (wants_more || is_forced) && taken < ring_slots; ++taken) {
    Frame* const frame = Rings::peek(link);
    if (frame == nullptr) break;
    wants_more = deliver(link, *frame);
    rings_.take(link, *frame);
  }
  return taken > 0;
}

bool VerbsTransport::deliver(Link& link, Frame& frame) {
  // The counts wrap, so the notice that lies at the peer must never get very old.
  if (++link.in.sequence % packets_per_fresh_notice == 0) owe_notice(link);
  link.learn(frame.granted, frame.ring_taken);
  return frame.header.kind == release_kind ||
         receiver_.receive(link.peer, frame.header, frame.payload());
}

void* VerbsTransport::expose(int /*peer*/, const void* data, std::size_t size, Key& key) {
  return bulk_.expose(data, size, key);
}

ReadResult VerbsTransport::read(int peer, const Key& key, void* to, std::size_t size, void* token) {
  if (size == 0) return ReadResult::finished;
  bulk_.read(*links_by_peer_[peer], key, to, size, token);
  return ReadResult::started;
}

int VerbsTransport::begin_sleep() {
  for (const auto& rail : rails_) rail->completions().arm();
  rings_.begin_sleep();
  credit_desk_.begin_sleep();
  return epoll_.get();
}

void VerbsTransport::end_sleep() {
  rings_.end_sleep();
  credit_desk_.end_sleep();
}

// An idle connection shows no sign of a dead peer, but a write to one fails.
void VerbsTransport::check_peers(int suspect) {
  Link* const link = suspect < 0 ? nullptr : links_by_peer_[suspect];
  if (link == nullptr || !link->is_ready) return;
  link->owes_signal = true;
  owe_notice(*link);
  pay_debts();
}

// A queue pair must outlast the peer's last work request, and its own.
void VerbsTransport::close() {
  is_closing_ = true;
  connector_.stop();
  take_news();
  std::vector<Link*> open = links_;
  for (Link* link : open) {
    link->owes_signal = true;
    link->owes_look = false;
    owe_notice(*link);
  }
  const auto has_left = [](Link* link) {
    return link->read_notice().value_or(Notice{}).has_left != 0;
  };
  auto deadline = std::chrono::steady_clock::now() + goodbye_patience;
  while (!open.empty()) {
    pay_debts();
    CompletionBatch room;
    const auto completions = rails_[0]->completions().take(room);
    for (const ibv_wc& completion : completions) {
      if (completion.status != IBV_WC_SUCCESS) {
        std::erase(open, link_of(*rails_[0], completion));
      } else if (!ReceivePool::is_receive(completion)) {
        work_.finish(completion);
      }
    }
    std::erase_if(open, [&](Link* link) {
      return !link->owes_notice && link->lanes[0].completed == link->lanes[0].posted &&
             has_left(link);
    });
    const auto now = std::chrono::steady_clock::now();
    // A peer that has seen this end's goodbye may be gone before its acknowledgement gets through.
    if (std::ranges::all_of(open, has_left)) deadline = std::min(deadline, now + last_ack_patience);
    if (now > deadline) return;
    if (completions.empty()) std::this_thread::sleep_for(goodbye_pause);
  }
}

// Of a failed completion, little but the number of its queue pair is valid.
Link* VerbsTransport::link_of(const Rail& rail, const ibv_wc& completion) const {
  for (Link* link : links_) {
    for (const Lane& lane : link->lanes) {
      if (lane.rail == &rail && lane.queue->qp_num == completion.qp_num) return link;
    }
  }
  return nullptr;
}

void VerbsTransport::lose(const Link* link, std::string_view cause) const {
  if (link != nullptr) {
    throw PeerLost(
        fmt::format("lost the verbs connection to {}: {}", owner_.name_of(link->peer), cause));
  }
  if (links_.empty()) fail("verbs has failed: {}", cause);
  std::string peers;
  for (std::size_t i = 0; i < std::min(links_.size(), most_peers_named); ++i) {
    peers += (i == 0 ? "" : ", ") + owner_.name_of(links_[i]->peer);
  }
  if (links_.size() > most_peers_named) {
    peers += fmt::format(" and {} more", links_.size() - most_peers_named);
  }
  fail("lost the verbs connection to {}: {}", peers, cause);
}

}  // namespace roster::transport::verbs
