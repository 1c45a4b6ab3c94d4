#include <algorithm>

#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/messages.hpp"

namespace roster::mpi {
namespace {

// Bruck's algorithm: a block that has to go `n` ranks on makes one hop for each bit of n.
Routine alltoall_in_hops(Team& team, const Blocks& send, const Blocks& receive) {
  const std::size_t bytes = send.single().bytes;
  const auto after = [&](int steps) { return (team.rank + steps) % team.size; };
  const Scratch held(team.size * bytes);
  const Scratch outgoing(team.size / 2 * bytes);
  const Scratch incoming(team.size / 2 * bytes);
  const auto block = [&](int way) { return Buffer{held.data() + way * bytes, bytes}; };
  for (int way = 0; way < team.size; ++way) copy(block(way), send[after(way)]);
  Messages messages(team);
  for (int hop = 1; hop < team.size; hop *= 2) {
    std::size_t size = 0;
    for (int way = hop; way < team.size; way = (way + 1) | hop, size += bytes) {
      block(way).pack(0, outgoing.data() + size, bytes);
    }
    co_await messages.send(after(hop), Buffer{outgoing.data(), size})
        .receive(after(team.size - hop), Buffer{incoming.data(), size});
    size = 0;
    for (int way = hop; way < team.size; way = (way + 1) | hop, size += bytes) {
      block(way).unpack(0, incoming.data() + size, bytes);
    }
  }
  for (int way = 0; way < team.size; ++way) copy(receive[after(team.size - way)], block(way));
}

// The leader's part. `rows` has a row of blocks for each local rank, in the order of the clusters:
// first those that it sends, and in the end those that it gets.
Routine exchange_rows(Clusters& clusters, std::byte* rows, std::size_t bytes) {
  const std::size_t height = clusters.local->size;
  const std::size_t width = clusters.order.size();
  const Scratch outgoing(height * width * bytes);
  const Scratch incoming(height * width * bytes);
  Blocks send;
  for (int cluster = 0; cluster < clusters.count(); ++cluster) {
    send.append({outgoing.data() + clusters.starts[cluster] * height * bytes,
                 clusters.ranks_in(cluster).size() * height * bytes});
  }
  const Blocks receive = Blocks::packed(send, clusters.count(), incoming.data());

  // A message lists its blocks receiver by receiver, so a sender's blocks lie apart.
  for (std::size_t row = 0; row < height; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      std::memcpy(outgoing.data() + (column * height + row) * bytes,
                  rows + (row * width + column) * bytes, bytes);
    }
  }
  co_await exchange_blocks(*clusters.leaders, send, receive);
  for (int cluster = 0; cluster < clusters.count(); ++cluster) {
    const std::size_t size = clusters.ranks_in(cluster).size() * bytes;
    for (std::size_t row = 0; row < height; ++row) {
      receive[cluster].pack(row * size, rows + (row * width + clusters.starts[cluster]) * bytes,
                            size);
    }
  }
}

// One message between each two hosts, instead of one between each two ranks.
Routine alltoall_by_clusters(Team& team, const Blocks& send, const Blocks& receive) {
  Clusters& clusters = *team.clusters;
  const std::size_t bytes = send.single().bytes;
  const std::size_t row_bytes = team.size * bytes;
  const Scratch memory((clusters.leaders ? clusters.local->size : 1) * row_bytes);
  const Buffer own{memory.data(), row_bytes};
  const Blocks rows(own, row_bytes);
  for (int at = 0; at < team.size; ++at) {
    send[clusters.order[at]].pack(0, own.data + at * bytes, bytes);
  }
  co_await gather_linearly(*clusters.local, own, rows, 0);
  if (clusters.leaders) co_await exchange_rows(clusters, memory.data(), bytes);
  co_await scatter_linearly(*clusters.local, own, rows, 0);
  for (int at = 0; at < team.size; ++at) {
    receive[clusters.order[at]].unpack(0, own.data + at * bytes, bytes);
  }
}

Method best_alltoall(const Team& team, std::size_t bytes) {
  if (team.board) return Method::shared;
  // All of a host's data passes through its leader, which pays only if that saves network messages.
  const bool is_short = bytes <= 2048 && bytes * team.size <= (256 << 10);
  if (is_short && team.clusters && team.clusters->are_hosts) return Method::hierarchical;
  return bytes <= 256 && team.size >= 8 ? Method::bruck : Method::linear;
}

}  // namespace

Routine exchange_blocks(Team& team, const Blocks& send, const Blocks& receive, Method method) {
  const int window = method == Method::pairwise ? 1 : std::min(team.size, 32);
  Messages messages(team, 2 * window);
  for (int first = 1; first == 1 || first < team.size; first += window) {
    const int end = std::min(first + window, team.size);
    for (int step = first; step < end; ++step) {
      const int peer = (team.rank - step + team.size) % team.size;
      messages.receive(peer, receive[peer]);
    }
    for (int step = first; step < end; ++step) {
      const int peer = (team.rank + step) % team.size;
      messages.send(peer, send[peer]);
    }
    if (first == 1) copy(receive[team.rank], send[team.rank]);
    co_await messages;
  }
}

Routine alltoall(Team& team, const Blocks& send, const Blocks& receive, Choice* choice) {
  const std::size_t bytes = send.single().bytes;
  const Method method =
      decide(choice, best_alltoall(team, bytes), bytes * team.size, possible_for(team));
  switch (method) {
    case Method::shared: return alltoall_on_board(team, send, receive);
    case Method::hierarchical: return alltoall_by_clusters(team, send, receive);
    case Method::bruck: return alltoall_in_hops(team, send, receive);
    default: return exchange_blocks(team, send, receive, method);
  }
}

}  // namespace roster::mpi
