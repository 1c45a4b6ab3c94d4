// Makes a rank's links, carries its datagrams, and watches its adapters. It has a thread of its
// own, so that a first message need not wait for its receiver to stop computing; data never passes
// here.
//
// Neither end of a link leads. Each makes its queue pairs when it first wants or hears of the
// other, connects them at the first hello, and repeats its own hello until it hears that the other
// has connected too. So two ranks that start at once end up with the one link.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "base/descriptor.hpp"
#include "transport/verbs/datagrams.hpp"
#include "transport/verbs/receive_pool.hpp"

namespace roster::transport::verbs {

class Connector {
 public:
  struct News {
    enum class Kind : std::uint8_t {
      joined,  // packets may arrive on the link
      ready,   // and be sent
      asked,
      granted,
      recalled,
      failed,
    };

    Kind kind;
    Link* link;           // null for a failure that is no single link's
    std::uint32_t count;  // the datagram's
    std::string failure;
  };

  Connector(const Rails& rails, ReceivePool& pool, int rank, int size);
  ~Connector() { stop(); }

  const Address& address() const { return datagrams_.address(); }

  void dial(int peer, const Address& address);
  void tell(const Link& link, Datagram::Kind kind, std::uint32_t count);
  // Asks for credit again and again, until told to stop.
  void ask(const Link& link);
  void stop_asking(const Link& link);

  // The descriptor is readable while there is news.
  int descriptor() const { return news_event_.get(); }
  bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  std::vector<News> take_news();

  // Ends the thread. The links last as long as the connector.
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  struct Contact {
    Datagrams::Target target;
    std::unique_ptr<Link> link;
    Datagram hello;
    std::optional<std::uint32_t> last_ask;  // passed on, and not yet taken
  };

  struct Repeat {
    Datagram datagram;
    Clock::duration pause;
    Clock::time_point next;
    Clock::time_point deadline;
  };
  using Repeats = std::map<std::pair<int, Datagram::Kind>, Repeat>;

  void run();
  Contact& contact(int peer, const Address& address);
  void on_datagram(const Datagram& datagram);
  void on_hello(const Datagram& hello);
  void on_device_event(const Rail& rail, const ibv_async_event& event);
  void start_repeating(int peer, const Datagram& datagram, Clock::time_point deadline);
  int repeat_what_is_due();
  void report(News news);

  const Rails& rails_;
  ReceivePool& pool_;
  const int rank_;
  const int size_;
  Descriptor bell_;
  Descriptor news_event_;
  std::atomic<bool> has_news_ = false;

  std::mutex mutex_;  // for all below
  Datagrams datagrams_;
  std::map<int, Contact> contacts_;
  Repeats repeats_;
  std::vector<News> news_;
  bool is_stopping_ = false;

  std::thread thread_;
};

}  // namespace roster::transport::verbs
