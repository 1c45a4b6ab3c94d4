#include "mpi/rma/protocol.hpp"

namespace roster::mpi::rma {

OneSided::OneSided() {
  constexpr std::string_view actions[] = {"put", "get", "accumulate", "get_accumulate",
                                          "compare_and_swap"};
  constexpr std::string_view methods[] = {"load-store", "single-copy", "rdma", "packets"};
  for (std::size_t action = 0; action < counters.size(); ++action) {
    for (std::size_t method = 0; method < counters[action].size(); ++method) {
      counters[action][method] = &instance->stats.counter(actions[action], methods[method]);
    }
  }
}

OneSided& one_sided() {
  if (!instance->has_protocol<OneSided>()) {
    std::array<PacketHandler, packet_types> handlers{};
    handlers.fill(on_window_packet);
    instance->add_protocol<OneSided>(handlers);
  }
  return instance->protocol<OneSided>();
}

bool try_send_packet(Endpoint& to, const transport::Header& header, std::span<const std::byte> head,
                     const Buffer& data, std::size_t offset) try {
  transport::Transport& transport = to.transport();
  const bool more = is_worth_batching(header);
  if (head.empty() && data.is_contiguous()) {
    return transport.send(to.number, header, displaced(data.data, offset), more);
  }
  std::byte* const room = transport.reserve(to.number, header.size);
  if (room == nullptr) return false;
  transport::copy_bytes(room, head.data(), head.size());
  data.pack_for_peer(offset, room + head.size(), header.size - head.size(),
                     transport.shares_room());
  transport.commit(to.number, header, more);
  return true;
} catch (const std::exception&) {
  end_job_on_failure();
}

Outbox& Outbox::of(Endpoint& endpoint) {
  auto& state = endpoint.states[static_cast<int>(OneSided::id)];
  if (!state) state = std::make_unique<Outbox>(endpoint);
  return static_cast<Outbox&>(*state);
}

Outbox::~Outbox() {
  if (instance != nullptr) instance->backlog.remove(*this);
}

void Outbox::send(transport::Header header, const Buffer& data) {
  std::size_t done = 0;
  do {
    header.size = std::min(data.bytes - done, endpoint_.transport().packet_size(data.bytes));
    if (!kept_.empty() || !try_send_packet(endpoint_, header, {}, data, done)) {
      Kept& kept = kept_.emplace_back(Kept{header, std::vector<std::byte>(header.size)});
      data.pack(done, kept.payload.data(), header.size);
      kept_bytes_ += std::max<std::size_t>(header.size, 1);
    }
    done += header.size;
  } while (done < data.bytes);
  if (!kept_.empty() || !endpoint_.transport().is_drained(endpoint_.number)) {
    instance->backlog.add(*this);
  }
}

bool Outbox::advance() {
  const std::size_t before = kept_.size();
  while (!kept_.empty() &&
         try_send_packet(endpoint_, kept_.front().header, kept_.front().payload)) {
    kept_bytes_ -= std::max<std::size_t>(kept_.front().header.size, 1);
    kept_.pop_front();
  }
  endpoint_.transport().flush();
  if (kept_.empty()) instance->backlog.remove(*this);
  return kept_.size() < before;
}

}  // namespace roster::mpi::rma
