// The transport over InfiniBand and RoCE: a reliable connection for each pair that talks, made on
// first use. A warm short packet is one inline work request, and costs no allocation or lock here.
//
// A packet travels as a send into the peer's shared receive queue, against credit
// (receive_pool.hpp), or as a write into a ring (rings.hpp). Bulk data is read where it lies
// (bulk.hpp).
#pragma once

#include <vector>

#include "transport/transport.hpp"
#include "transport/verbs/bulk.hpp"
#include "transport/verbs/credit_desk.hpp"
#include "transport/verbs/rings.hpp"

namespace roster::transport::verbs {

class VerbsTransport final : public Transport {
 public:
  // `ports` come from choose_rails. Peers are admitted from here on.
  VerbsTransport(Receiver& receiver, std::vector<LocalPort> ports, const Options& options,
                 Owner owner);

  // To publish for the peers.
  std::string address() const { return connector_.address().text(); }
  const Rails& rails() const { return rails_; }
  const Counts& counts() const { return counts_; }

  std::string_view name() const override { return "verbs"; }
  std::size_t packet_size(std::size_t /*message_size*/) const override { return packet_bytes; }

  std::byte* reserve(int peer, std::size_t size) override;
  void commit(int peer, const Header& header, bool more) override;
  bool poll() override;

  void* expose(int peer, const void* data, std::size_t size, Key& key) override;
  void withdraw(void* window) override { bulk_.withdraw(window); }
  ReadResult read(int peer, const Key& key, void* to, std::size_t size, void* token) override;

  int begin_sleep() override;
  void end_sleep() override;
  void check_peers(int suspect) override;
  void close() override;

 private:
  // sending.cpp
  void dial(int peer);
  std::byte* reserve_on(Link& link, std::size_t size, bool may_use_ring);
  void release_credit(Link& link);
  void owe_notice(Link& link);
  void pay_debts();
  bool pay_debt(Link& link);

  // verbs_transport.cpp
  void take_news();
  bool poll_rail(const Rail& rail);
  void on_arrival(const ibv_wc& completion);
  void on_departure(const ibv_wc& completion);
  bool drain_ring(Link& link, bool is_forced);
  bool deliver(Link& link, Frame& frame);
  Link* link_of(const Rail& rail, const ibv_wc& completion) const;
  [[noreturn]] void lose(const Link* link, std::string_view cause) const;

  Receiver& receiver_;
  Owner owner_;
  Counts counts_;
  // In this order, so that the queue pairs go before the memory that they use.
  Rails rails_;
  ReceivePool pool_;
  Work work_;
  Bulk bulk_;
  Rings rings_;
  Connector connector_;

  std::vector<Link*> links_;
  std::vector<Link*> links_by_peer_;
  std::vector<bool> is_dialled_;
  std::vector<Link*> debtors_;  // those that owe a notice or a look
  CreditDesk credit_desk_;
  Descriptor epoll_;
  bool is_closing_ = false;

  // Between reserve and commit.
  Frame* reserved_ = nullptr;
  std::uint64_t reserved_slot_ = 0;  // in the peer's ring
  alignas(64) std::array<std::byte, 1024> inline_frame_;
};

}  // namespace roster::transport::verbs
