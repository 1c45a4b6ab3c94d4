#include "transport/verbs/connector.hpp"

#include <poll.h>

#include <algorithm>

#include "transport/thread.hpp"

namespace roster::transport::verbs {
namespace {

using namespace std::chrono_literals;

constexpr auto first_pause = 10ms;
constexpr auto longest_pause = 1s;
constexpr auto hello_patience = 60s;

}  // namespace

Connector::Connector(const Rails& rails, ReceivePool& pool, int rank, int size)
    : rails_(rails),
      pool_(pool),
      rank_(rank),
      size_(size),
      bell_(make_event()),
      news_event_(make_event()),
      datagrams_(*rails[0]),
      thread_(start_background_thread([this] { run(); })) {}

void Connector::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  raise_event(bell_);
  thread_.join();
}

void Connector::dial(int peer, const Address& address) {
  const std::lock_guard lock(mutex_);
  if (contacts_.contains(peer)) return;
  start_repeating(peer, contact(peer, address).hello, Clock::now() + hello_patience);
}

void Connector::tell(const Link& link, Datagram::Kind kind, std::uint32_t count) {
  const std::lock_guard lock(mutex_);
  datagrams_.send(contacts_.at(link.peer).target, {.source = rank_, .count = count, .kind = kind});
}

void Connector::ask(const Link& link) {
  const std::lock_guard lock(mutex_);
  start_repeating(link.peer,
                  {.source = rank_, .count = link.out.spent, .kind = Datagram::Kind::ask},
                  Clock::time_point::max());
}

void Connector::stop_asking(const Link& link) {
  const std::lock_guard lock(mutex_);
  repeats_.erase({link.peer, Datagram::Kind::ask});
}

std::vector<Connector::News> Connector::take_news() {
  const std::lock_guard lock(mutex_);
  clear_event(news_event_);
  has_news_ = false;
  for (const News& news : news_) {
    if (news.kind == News::Kind::asked) contacts_.at(news.link->peer).last_ask.reset();
  }
  return std::exchange(news_, {});
}

void Connector::report(News news) {
  news_.push_back(std::move(news));
  has_news_ = true;
  raise_event(news_event_);
}

void Connector::run() {
  std::vector<pollfd> watched{{bell_.get(), POLLIN}, {datagrams_.arrivals().descriptor(), POLLIN}};
  for (const auto& rail : rails_) watched.push_back({rail->local().context->async_fd, POLLIN});
  std::unique_lock lock(mutex_);
  try {
    while (!is_stopping_) {
      if (watched[0].revents != 0) clear_event(bell_);
      for (std::size_t i = 0; i < rails_.size(); ++i) {
        ibv_async_event event;
        while (watched[2 + i].revents != 0 &&
               ibv().get_async_event(rails_[i]->local().context.get(), &event) == 0) {
          ibv().ack_async_event(&event);
          on_device_event(*rails_[i], event);
        }
      }
      datagrams_.arrivals().arm();
      while (const auto datagram = datagrams_.receive()) on_datagram(*datagram);
      const int timeout_ms = repeat_what_is_due();
      lock.unlock();
      ::poll(watched.data(), watched.size(), timeout_ms);
      lock.lock();
    }
  } catch (const std::exception& error) {
    report({.kind = News::Kind::failed, .failure = error.what()});
  }
}

Connector::Contact& Connector::contact(int peer, const Address& address) {
  if (const auto known = contacts_.find(peer); known != contacts_.end()) return known->second;
  Contact made{datagrams_.target(address), std::make_unique<Link>(peer, rails_, pool_.queue())};
  pool_.admit(*made.link);
  made.hello = {.source = rank_,
                .count = made.link->in.granted,
                .kind = Datagram::Kind::hello,
                .reply_to = datagrams_.address(),
                .terminal = made.link->terminal()};
  return contacts_.emplace(peer, std::move(made)).first->second;
}

void Connector::on_hello(const Datagram& hello) {
  Contact& other = contact(hello.source, hello.reply_to);
  Datagram& own = other.hello;
  if (!own.is_listening) {
    other.link->connect(hello.terminal, rank_ < hello.source);
    other.link->out.granted = hello.count;
    own.is_listening = true;
    report({News::Kind::joined, other.link.get()});
  }
  if (hello.is_listening && !std::exchange(own.has_heard, true)) {
    repeats_.erase({hello.source, Datagram::Kind::hello});
    report({News::Kind::ready, other.link.get()});
  }
  if (!own.has_heard) {
    start_repeating(hello.source, own, Clock::now() + hello_patience);
  } else if (!hello.has_heard) {
    datagrams_.send(other.target, own);
  }
}

void Connector::on_datagram(const Datagram& datagram) {
  if (datagram.source < 0 || datagram.source >= size_) return;
  if (datagram.kind == Datagram::Kind::hello) return on_hello(datagram);
  const auto known = contacts_.find(datagram.source);
  if (known == contacts_.end() || !known->second.hello.is_listening) return;
  Contact& other = known->second;
  Link* const link = other.link.get();
  if (datagram.kind == Datagram::Kind::grant) {
    report({News::Kind::granted, link, datagram.count});
  } else if (datagram.kind == Datagram::Kind::recall) {
    report({News::Kind::recalled, link, datagram.count});
  } else if (const std::uint32_t granted = link->in.granted; is_after(granted, datagram.count)) {
    // The asker sleeps on credit that it already has, and this rank may be computing.
    datagrams_.send(other.target,
                    {.source = rank_, .count = granted, .kind = Datagram::Kind::grant});
  } else if (std::exchange(other.last_ask, datagram.count) != datagram.count) {
    report({News::Kind::asked, link, datagram.count});
  }
}

void Connector::on_device_event(const Rail& rail, const ibv_async_event& event) {
  News news{.kind = News::Kind::failed,
            .failure = fmt::format("{} reports: {}", rail.local().name(),
                                   ibv().event_type_str(event.event_type))};
  switch (event.event_type) {
    case IBV_EVENT_PORT_ERR:
      if (event.element.port_num != rail.local().number) return;
      news.failure = fmt::format("the port {} went down", rail.local().name());
      break;
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
      for (const auto& [peer, other] : contacts_) {
        for (const Lane& lane : other.link->lanes) {
          if (lane.queue.get() == event.element.qp) news.link = other.link.get();
        }
      }
      break;
    case IBV_EVENT_DEVICE_FATAL:
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_SRQ_ERR: break;
    default: return;
  }
  report(std::move(news));
}

void Connector::start_repeating(int peer, const Datagram& datagram, Clock::time_point deadline) {
  datagrams_.send(contacts_.at(peer).target, datagram);
  repeats_[{peer, datagram.kind}] = {datagram, first_pause, Clock::now() + first_pause, deadline};
  raise_event(bell_);
}

// Returns the milliseconds until the next is due, or -1.
int Connector::repeat_what_is_due() {
  const auto now = Clock::now();
  std::erase_if(repeats_, [&](const auto& entry) {
    if (now < entry.second.deadline) return false;
    const Contact& other = contacts_.at(entry.first.first);
    report({.kind = News::Kind::failed,
            .link = other.link.get(),
            .failure = fmt::format("{} got no answer from {} in {} s", rails_[0]->local().name(),
                                   describe(other.target.address.port), hello_patience.count())});
    return true;
  });
  Clock::duration soonest = longest_pause;
  for (auto& [key, repeat] : repeats_) {
    if (now >= repeat.next) {
      datagrams_.send(contacts_.at(key.first).target, repeat.datagram);
      repeat.pause = std::min<Clock::duration>(2 * repeat.pause, longest_pause);
      repeat.next = now + repeat.pause;
    }
    soonest = std::min(soonest, repeat.next - now);
  }
  return repeats_.empty() ? -1 : std::chrono::ceil<std::chrono::milliseconds>(soonest).count();
}

}  // namespace roster::transport::verbs
