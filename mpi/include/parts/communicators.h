/* Groups */
int MPI_Group_size(MPI_Group group, int* size);
int MPI_Group_rank(MPI_Group group, int* rank);
int MPI_Group_compare(MPI_Group first, MPI_Group second, int* result);
int MPI_Group_translate_ranks(MPI_Group group, int count, const int ranks[], MPI_Group other,
                              int translated[]);
int MPI_Group_union(MPI_Group first, MPI_Group second, MPI_Group* result);
int MPI_Group_intersection(MPI_Group first, MPI_Group second, MPI_Group* result);
int MPI_Group_difference(MPI_Group first, MPI_Group second, MPI_Group* result);
int MPI_Group_incl(MPI_Group group, int count, const int ranks[], MPI_Group* result);
int MPI_Group_excl(MPI_Group group, int count, const int ranks[], MPI_Group* result);
int MPI_Group_range_incl(MPI_Group group, int count, int ranges[][3], MPI_Group* result);
int MPI_Group_range_excl(MPI_Group group, int count, int ranges[][3], MPI_Group* result);
int MPI_Group_free(MPI_Group* group);

/* Asking about communicators */
int MPI_Comm_size(MPI_Comm comm, int* size);
int MPI_Comm_remote_size(MPI_Comm comm, int* size);
int MPI_Comm_rank(MPI_Comm comm, int* rank);
int MPI_Comm_test_inter(MPI_Comm comm, int* flag);
int MPI_Comm_group(MPI_Comm comm, MPI_Group* result);
int MPI_Comm_remote_group(MPI_Comm comm, MPI_Group* result);
int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int* result);
int MPI_Comm_get_info(MPI_Comm comm, MPI_Info* info);
int MPI_Comm_set_info(MPI_Comm comm, MPI_Info info);
int MPI_Comm_get_parent(MPI_Comm* result);

/* Making communicators */
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* result);
int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* result);
int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* result, MPI_Request* request);
int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* result, MPI_Request* request);
int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* result);
int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* result);
int MPI_Comm_create_from_group(MPI_Group group, const char* tag, MPI_Info info,
                               MPI_Errhandler handler, MPI_Comm* result);
int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* result);
int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* result);
int MPI_Intercomm_create(MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag,
                         MPI_Comm* result);
int MPI_Intercomm_create_from_groups(MPI_Group group, int leader, MPI_Group remote_group,
                                     int remote_leader, const char* tag, MPI_Info info,
                                     MPI_Errhandler handler, MPI_Comm* result);
int MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm* result);
int MPI_Comm_free(MPI_Comm* comm);
int MPI_Comm_disconnect(MPI_Comm* comm);

/* Attributes and names of communicators */
int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function* on_copy,
                           MPI_Comm_delete_attr_function* on_delete, int* key, void* state);
int MPI_Comm_free_keyval(int* key);
int MPI_Comm_set_attr(MPI_Comm comm, int key, void* value);
int MPI_Comm_get_attr(MPI_Comm comm, int key, void* value, int* found);
int MPI_Comm_delete_attr(MPI_Comm comm, int key);
int MPI_Comm_set_name(MPI_Comm comm, const char* name);
int MPI_Comm_get_name(MPI_Comm comm, char* name, int* length);
int MPI_Keyval_create(MPI_Copy_function* on_copy, MPI_Delete_function* on_delete, int* key,
                      void* state);
int MPI_Keyval_free(int* key);
int MPI_Attr_put(MPI_Comm comm, int key, void* value);
int MPI_Attr_get(MPI_Comm comm, int key, void* value, int* found);
int MPI_Attr_delete(MPI_Comm comm, int key);

/* Cartesian topologies */
int MPI_Topo_test(MPI_Comm comm, int* kind);
int MPI_Dims_create(int nodes, int dimensions, int sizes[]);
int MPI_Cart_create(MPI_Comm comm, int dimensions, const int sizes[], const int periodic[],
                    int reorder, MPI_Comm* result);
int MPI_Cart_map(MPI_Comm comm, int dimensions, const int sizes[], const int periodic[], int* rank);
int MPI_Cart_sub(MPI_Comm comm, const int keep[], MPI_Comm* result);
int MPI_Cartdim_get(MPI_Comm comm, int* dimensions);
int MPI_Cart_get(MPI_Comm comm, int room, int sizes[], int periodic[], int coordinates[]);
int MPI_Cart_rank(MPI_Comm comm, const int coordinates[], int* rank);
int MPI_Cart_coords(MPI_Comm comm, int rank, int room, int coordinates[]);
int MPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int* source, int* destination);

/* Graph topologies */
int MPI_Graph_create(MPI_Comm comm, int nodes, const int ends[], const int edges[], int reorder,
                     MPI_Comm* result);
int MPI_Graph_map(MPI_Comm comm, int nodes, const int ends[], const int edges[], int* rank);
int MPI_Graphdims_get(MPI_Comm comm, int* nodes, int* edges);
int MPI_Graph_get(MPI_Comm comm, int node_room, int edge_room, int ends[], int edges[]);
int MPI_Graph_neighbors_count(MPI_Comm comm, int rank, int* count);
int MPI_Graph_neighbors(MPI_Comm comm, int rank, int room, int neighbours[]);
int MPI_Dist_graph_create(MPI_Comm comm, int count, const int sources[], const int degrees[],
                          const int destinations[], const int* weights, MPI_Info info, int reorder,
                          MPI_Comm* result);
int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int in_degree, const int sources[],
                                   const int* source_weights, int out_degree,
                                   const int destinations[], const int* destination_weights,
                                   MPI_Info info, int reorder, MPI_Comm* result);
int MPI_Dist_graph_neighbors_count(MPI_Comm comm, int* in_degree, int* out_degree, int* weighted);
int MPI_Dist_graph_neighbors(MPI_Comm comm, int source_room, int sources[], int* source_weights,
                             int destination_room, int destinations[], int* destination_weights);
