// Bulk transfer by RDMA read. A read goes in pieces, dealt to the lanes in turn, and each piece is
// registered while those before it travel. Memory that cannot be registered is copied instead.
#pragma once

#include <deque>
#include <map>

#include "transport/verbs/registrations.hpp"
#include "transport/verbs/work.hpp"

namespace roster::transport::verbs {

struct Read {
  Key key;                    // its address is that of `rest`
  std::span<std::byte> rest;  // not yet asked for
  std::size_t stripe_bytes;
  void* token;
  std::uint32_t stripes = 0;  // so far
  std::uint32_t pending = 0;
  std::size_t to_stage = 0;  // of a stripe that could not be registered
};

class Bulk {
 public:
  Bulk(const Rails& rails, Work& work, const Options& options, const Owner& owner, Counts& counts);

  // As in Transport.
  void* expose(const void* data, std::size_t size, Key& key);
  void withdraw(void* window);
  void read(Link& link, const Key& key, void* to, std::size_t size, void* token);

  // Posts the pieces that there is room for now.
  void advance() {
    registrations_.tidy();
    if (!waiting_.empty()) post_waiting();
  }
  // For the completion of a piece. The read's token, if that was its last.
  std::optional<void*> finish(const Operation& operation);

 private:
  using Window = std::vector<std::shared_ptr<ibv_mr>>;

  void post_waiting();
  bool post_reads(Link& link, std::deque<Read*>& reads);
  bool post_piece(Link& link, Read& read);
  std::shared_ptr<ibv_mr> pin(const Rail& rail, const void* data, std::size_t size,
                              Registrations::Use use);

  const Rails& rails_;
  Work& work_;
  const Owner& owner_;
  Counts& counts_;
  Registrations registrations_;
  std::map<void*, std::unique_ptr<Window>> windows_;
  std::map<Read*, std::unique_ptr<Read>> reads_;
  std::map<Link*, std::deque<Read*>> waiting_;  // those with pieces still to post, in order
  bool has_warned_ = false;
};

}  // namespace roster::transport::verbs
