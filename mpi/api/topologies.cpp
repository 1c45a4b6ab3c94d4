// Entry points: Cartesian, graph and distributed graph topologies.
#include "mpi/api/arguments.hpp"
#include "mpi/api/made.hpp"
#include "mpi/comm/topology.hpp"

using namespace roster::mpi;

namespace {

template <typename Body>
int ask_topology(const char* call, MPI_Comm comm, int kind, const Body& body) {
  return guarded(call, comm, [&] { body(topology_of(communicator(comm), kind)); });
}

int size_of(const std::vector<int>& values) { return static_cast<int>(values.size()); }

int checked_member(MPI_Comm comm, int rank) {
  communicator(comm).check_peer(rank);
  return rank;
}

int rank_among(MPI_Comm comm, int ranks) {
  const int rank = communicator(comm).rank;
  return rank < ranks ? rank : MPI_UNDEFINED;
}

std::span<const int> checked_edges(int nodes, const int ends[], const int edges[]) {
  return checked_array(edges, checked_array(ends, nodes, "nodes").empty() ? 0 : ends[nodes - 1],
                       "edges");
}

std::vector<int> checked_weights(const int* weights, int count) {
  if (weights == MPI_UNWEIGHTED) return std::vector<int>(count, 1);
  if (weights == MPI_WEIGHTS_EMPTY) weights = nullptr;
  std::vector<int> values = copied_array<int>(weights, count, "weights");
  for (const int weight : values) non_negative(weight, "weight of an edge");
  return values;
}

void store_weights(const Topology& graph, std::span<const int> weights, int* to, int room) {
  if (graph.weighted && to != MPI_UNWEIGHTED && to != MPI_WEIGHTS_EMPTY)
    store_array(weights, to, room, "weights");
}

}  // namespace

int MPI_Topo_test(MPI_Comm comm, int* kind) {
  return guarded(__func__, comm, [&] {
    const auto& topology = communicator(comm).topology;
    required(kind, "kind") = topology ? topology->kind : MPI_UNDEFINED;
  });
}

int MPI_Dims_create(int nodes, int dimensions, int sizes[]) {
  return guarded(__func__, [&] {
    non_negative(dimensions, "number of dimensions", MPI_ERR_DIMS);
    balance_dimensions(nodes, checked_array(sizes, dimensions, "sizes"));
  });
}

int MPI_Cart_create(MPI_Comm comm, int dimensions, const int sizes[], const int periodic[],
                    int /*reorder*/, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    non_negative(dimensions, "number of dimensions", MPI_ERR_DIMS);
    return create_grid(parent, checked_array(sizes, dimensions, "sizes"),
                       checked_array(periodic, dimensions, "periods"));
  });
}

int MPI_Cart_map(MPI_Comm comm, int dimensions, const int sizes[], const int /*periodic*/[],
                 int* rank) {
  return guarded(__func__, comm, [&] {
    required(rank, "rank") =
        rank_among(comm, check_grid(communicator(comm), checked_array(sizes, dimensions, "sizes")));
  });
}

int MPI_Cart_sub(MPI_Comm comm, const int keep[], MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    return create_subgrid(
        parent, checked_array(keep, size_of(topology_of(parent, MPI_CART).sizes), "dimensions"));
  });
}

int MPI_Cartdim_get(MPI_Comm comm, int* dimensions) {
  return ask_topology(__func__, comm, MPI_CART, [&](const Topology& grid) {
    required(dimensions, "dimensions") = size_of(grid.sizes);
  });
}

int MPI_Cart_get(MPI_Comm comm, int room, int sizes[], int periodic[], int coordinates[]) {
  return ask_topology(__func__, comm, MPI_CART, [&](const Topology& grid) {
    store_array(grid.sizes, sizes, room, "sizes");
    store_array(grid.periodic, periodic, room, "periods");
    store_array(grid.coordinates_of(communicator(comm).rank), coordinates, room, "coordinates");
  });
}

int MPI_Cart_rank(MPI_Comm comm, const int coordinates[], int* rank) {
  return ask_topology(__func__, comm, MPI_CART, [&](const Topology& grid) {
    required(rank, "rank") =
        grid.rank_at(checked_array(coordinates, size_of(grid.sizes), "coordinates"));
    if (*rank == MPI_PROC_NULL) raise(MPI_ERR_ARG, "a coordinate lies beyond the edge of the grid");
  });
}

int MPI_Cart_coords(MPI_Comm comm, int rank, int room, int coordinates[]) {
  return ask_topology(__func__, comm, MPI_CART, [&](const Topology& grid) {
    store_array(grid.coordinates_of(checked_member(comm, rank)), coordinates, room, "coordinates");
  });
}

int MPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int* source, int* destination) {
  return ask_topology(__func__, comm, MPI_CART, [&](const Topology& grid) {
    if (dimension < 0 || dimension >= size_of(grid.sizes)) {
      raise(MPI_ERR_DIMS, "the grid has {} dimensions, and none numbered {}", size_of(grid.sizes),
            dimension);
    }
    const int rank = communicator(comm).rank;
    required(source, "source") = grid.shifted(rank, dimension, -std::int64_t{distance});
    required(destination, "destination") = grid.shifted(rank, dimension, distance);
  });
}

int MPI_Graph_create(MPI_Comm comm, int nodes, const int ends[], const int edges[], int /*reorder*/,
                     MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    return create_graph(parent, checked_array(ends, nodes, "nodes"),
                        checked_edges(nodes, ends, edges));
  });
}

int MPI_Graph_map(MPI_Comm comm, int nodes, const int ends[], const int edges[], int* rank) {
  return guarded(__func__, comm, [&] {
    check_graph(communicator(comm), checked_array(ends, nodes, "nodes"),
                checked_edges(nodes, ends, edges));
    required(rank, "rank") = rank_among(comm, nodes);
  });
}

int MPI_Graphdims_get(MPI_Comm comm, int* nodes, int* edges) {
  return ask_topology(__func__, comm, MPI_GRAPH, [&](const Topology& graph) {
    required(nodes, "nodes") = size_of(graph.ends);
    required(edges, "edges") = size_of(graph.edges);
  });
}

int MPI_Graph_get(MPI_Comm comm, int node_room, int edge_room, int ends[], int edges[]) {
  return ask_topology(__func__, comm, MPI_GRAPH, [&](const Topology& graph) {
    store_array(graph.ends, ends, node_room, "nodes");
    store_array(graph.edges, edges, edge_room, "edges");
  });
}

int MPI_Graph_neighbors_count(MPI_Comm comm, int rank, int* count) {
  return ask_topology(__func__, comm, MPI_GRAPH, [&](const Topology& graph) {
    required(count, "count") =
        static_cast<int>(graph.neighbours_of(checked_member(comm, rank)).size());
  });
}

int MPI_Graph_neighbors(MPI_Comm comm, int rank, int room, int neighbours[]) {
  return ask_topology(__func__, comm, MPI_GRAPH, [&](const Topology& graph) {
    store_array(graph.neighbours_of(checked_member(comm, rank)), neighbours, room, "neighbours");
  });
}

int MPI_Dist_graph_create(MPI_Comm comm, int count, const int sources[], const int degrees[],
                          const int destinations[], const int* weights, MPI_Info /*info*/,
                          int /*reorder*/, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    std::vector<Edge> edges;
    checked_array(degrees, count, "degrees");
    for (const int source : checked_array(sources, count, "sources")) {
      edges.insert(edges.end(), non_negative(*degrees++, "degree of a node"), {.source = source});
    }
    const auto total = static_cast<int>(edges.size());
    checked_array(destinations, total, "destinations");
    const std::vector<int> values = checked_weights(weights, total);
    for (int at = 0; at < total; ++at) edges[at] = {edges[at].source, destinations[at], values[at]};
    return create_distributed_graph(parent, edges, weights != MPI_UNWEIGHTED);
  });
}

int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int in_degree, const int sources[],
                                   const int* source_weights, int out_degree,
                                   const int destinations[], const int* destination_weights,
                                   MPI_Info /*info*/, int /*reorder*/, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    Topology graph;
    graph.sources = copied_array<int>(sources, in_degree, "sources");
    graph.destinations = copied_array<int>(destinations, out_degree, "destinations");
    graph.weighted = source_weights != MPI_UNWEIGHTED || destination_weights != MPI_UNWEIGHTED;
    graph.source_weights = checked_weights(source_weights, in_degree);
    graph.destination_weights = checked_weights(destination_weights, out_degree);
    return create_adjacent_graph(parent, std::move(graph));
  });
}

int MPI_Dist_graph_neighbors_count(MPI_Comm comm, int* in_degree, int* out_degree, int* weighted) {
  return ask_topology(__func__, comm, MPI_DIST_GRAPH, [&](const Topology& graph) {
    required(in_degree, "in-degree") = size_of(graph.sources);
    required(out_degree, "out-degree") = size_of(graph.destinations);
    required(weighted, "flag") = graph.weighted;
  });
}

int MPI_Dist_graph_neighbors(MPI_Comm comm, int source_room, int sources[], int* source_weights,
                             int destination_room, int destinations[], int* destination_weights) {
  return ask_topology(__func__, comm, MPI_DIST_GRAPH, [&](const Topology& graph) {
    store_array(graph.sources, sources, source_room, "sources");
    store_array(graph.destinations, destinations, destination_room, "destinations");
    store_weights(graph, graph.source_weights, source_weights, source_room);
    store_weights(graph, graph.destination_weights, destination_weights, destination_room);
  });
}
