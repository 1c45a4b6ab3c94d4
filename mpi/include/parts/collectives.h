/* Collectives: each is blocking, nonblocking (I) or persistent (_init) */
int MPI_Barrier(MPI_Comm comm);
int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request);
int MPI_Barrier_init(MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Bcast_c(void* data, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Ibcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request* request);
int MPI_Ibcast_c(void* data, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm,
                 MPI_Request* request);
int MPI_Bcast_init(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Info info,
                   MPI_Request* request);
int MPI_Bcast_init_c(void* data, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm,
                     MPI_Info info, MPI_Request* request);
int MPI_Gather(const void* send, int send_count, MPI_Datatype send_type, void* receive,
               int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Gather_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                 MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Igather(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                MPI_Request* request);
int MPI_Igather_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                  MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                  MPI_Request* request);
int MPI_Gather_init(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                    int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                    MPI_Info info, MPI_Request* request);
int MPI_Gather_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                      MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                      MPI_Info info, MPI_Request* request);
int MPI_Scatter(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Scatter_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                  MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Iscatter(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                 int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                 MPI_Request* request);
int MPI_Iscatter_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                   MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                   MPI_Request* request);
int MPI_Scatter_init(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                     int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                     MPI_Info info, MPI_Request* request);
int MPI_Scatter_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                       void* receive, MPI_Count receive_count, MPI_Datatype receive_type, int root,
                       MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Gatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type,
                int root, MPI_Comm comm);
int MPI_Gatherv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                  const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                  MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Igatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                 const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type,
                 int root, MPI_Comm comm, MPI_Request* request);
int MPI_Igatherv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                   const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                   MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request);
int MPI_Gatherv_init(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                     const int receive_counts[], const int receive_offsets[],
                     MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Info info,
                     MPI_Request* request);
int MPI_Gatherv_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                       void* receive, const MPI_Count receive_counts[],
                       const MPI_Aint receive_offsets[], MPI_Datatype receive_type, int root,
                       MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Scatterv(const void* send, const int send_counts[], const int send_offsets[],
                 MPI_Datatype send_type, void* receive, int receive_count,
                 MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Scatterv_c(const void* send, const MPI_Count send_counts[], const MPI_Aint send_offsets[],
                   MPI_Datatype send_type, void* receive, MPI_Count receive_count,
                   MPI_Datatype receive_type, int root, MPI_Comm comm);
int MPI_Iscatterv(const void* send, const int send_counts[], const int send_offsets[],
                  MPI_Datatype send_type, void* receive, int receive_count,
                  MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request);
int MPI_Iscatterv_c(const void* send, const MPI_Count send_counts[], const MPI_Aint send_offsets[],
                    MPI_Datatype send_type, void* receive, MPI_Count receive_count,
                    MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request);
int MPI_Scatterv_init(const void* send, const int send_counts[], const int send_offsets[],
                      MPI_Datatype send_type, void* receive, int receive_count,
                      MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Info info,
                      MPI_Request* request);
int MPI_Scatterv_init_c(const void* send, const MPI_Count send_counts[],
                        const MPI_Aint send_offsets[], MPI_Datatype send_type, void* receive,
                        MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
                        MPI_Info info, MPI_Request* request);
int MPI_Allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                  int receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Allgather_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                    MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Iallgather(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                   int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                   MPI_Request* request);
int MPI_Iallgather_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                     MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                     MPI_Request* request);
int MPI_Allgather_init(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                       int receive_count, MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info,
                       MPI_Request* request);
int MPI_Allgather_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                         void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                         MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Alltoall(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                 int receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Alltoall_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                   MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Ialltoall(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                  int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                  MPI_Request* request);
int MPI_Ialltoall_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                    MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                    MPI_Request* request);
int MPI_Alltoall_init(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                      int receive_count, MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info,
                      MPI_Request* request);
int MPI_Alltoall_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                        void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                        MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Allgatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                   const int receive_counts[], const int receive_offsets[],
                   MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Allgatherv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                     const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                     MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Iallgatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                    const int receive_counts[], const int receive_offsets[],
                    MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request);
int MPI_Iallgatherv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                      const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                      MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request);
int MPI_Allgatherv_init(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                        const int receive_counts[], const int receive_offsets[],
                        MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info,
                        MPI_Request* request);
int MPI_Allgatherv_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                          void* receive, const MPI_Count receive_counts[],
                          const MPI_Aint receive_offsets[], MPI_Datatype receive_type,
                          MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Alltoallv(const void* send, const int send_counts[], const int send_offsets[],
                  MPI_Datatype send_type, void* receive, const int receive_counts[],
                  const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Alltoallv_c(const void* send, const MPI_Count send_counts[], const MPI_Aint send_offsets[],
                    MPI_Datatype send_type, void* receive, const MPI_Count receive_counts[],
                    const MPI_Aint receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Ialltoallv(const void* send, const int send_counts[], const int send_offsets[],
                   MPI_Datatype send_type, void* receive, const int receive_counts[],
                   const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm,
                   MPI_Request* request);
int MPI_Ialltoallv_c(const void* send, const MPI_Count send_counts[], const MPI_Aint send_offsets[],
                     MPI_Datatype send_type, void* receive, const MPI_Count receive_counts[],
                     const MPI_Aint receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm,
                     MPI_Request* request);
int MPI_Alltoallv_init(const void* send, const int send_counts[], const int send_offsets[],
                       MPI_Datatype send_type, void* receive, const int receive_counts[],
                       const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm,
                       MPI_Info info, MPI_Request* request);
int MPI_Alltoallv_init_c(const void* send, const MPI_Count send_counts[],
                         const MPI_Aint send_offsets[], MPI_Datatype send_type, void* receive,
                         const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                         MPI_Datatype receive_type, MPI_Comm comm, MPI_Info info,
                         MPI_Request* request);
int MPI_Alltoallw(const void* send, const int send_counts[], const int send_offsets[],
                  const MPI_Datatype send_types[], void* receive, const int receive_counts[],
                  const int receive_offsets[], const MPI_Datatype receive_types[], MPI_Comm comm);
int MPI_Alltoallw_c(const void* send, const MPI_Count send_counts[], const MPI_Aint send_offsets[],
                    const MPI_Datatype send_types[], void* receive,
                    const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                    const MPI_Datatype receive_types[], MPI_Comm comm);
int MPI_Ialltoallw(const void* send, const int send_counts[], const int send_offsets[],
                   const MPI_Datatype send_types[], void* receive, const int receive_counts[],
                   const int receive_offsets[], const MPI_Datatype receive_types[], MPI_Comm comm,
                   MPI_Request* request);
int MPI_Ialltoallw_c(const void* send, const MPI_Count send_counts[], const MPI_Aint send_offsets[],
                     const MPI_Datatype send_types[], void* receive,
                     const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                     const MPI_Datatype receive_types[], MPI_Comm comm, MPI_Request* request);
int MPI_Alltoallw_init(const void* send, const int send_counts[], const int send_offsets[],
                       const MPI_Datatype send_types[], void* receive, const int receive_counts[],
                       const int receive_offsets[], const MPI_Datatype receive_types[],
                       MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Alltoallw_init_c(const void* send, const MPI_Count send_counts[],
                         const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                         void* receive, const MPI_Count receive_counts[],
                         const MPI_Aint receive_offsets[], const MPI_Datatype receive_types[],
                         MPI_Comm comm, MPI_Info info, MPI_Request* request);

/* Collectives among the neighbours in a topology */
int MPI_Neighbor_allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                           int receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Neighbor_allgather_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                             void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                             MPI_Comm comm);
int MPI_Ineighbor_allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                            int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                            MPI_Request* request);
int MPI_Ineighbor_allgather_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                              void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                              MPI_Comm comm, MPI_Request* request);
int MPI_Neighbor_allgather_init(const void* send, int send_count, MPI_Datatype send_type,
                                void* receive, int receive_count, MPI_Datatype receive_type,
                                MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_allgather_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                                  void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                                  MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_alltoall(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                          int receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Neighbor_alltoall_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                            void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                            MPI_Comm comm);
int MPI_Ineighbor_alltoall(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                           int receive_count, MPI_Datatype receive_type, MPI_Comm comm,
                           MPI_Request* request);
int MPI_Ineighbor_alltoall_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                             void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                             MPI_Comm comm, MPI_Request* request);
int MPI_Neighbor_alltoall_init(const void* send, int send_count, MPI_Datatype send_type,
                               void* receive, int receive_count, MPI_Datatype receive_type,
                               MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_alltoall_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                                 void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                                 MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_allgatherv(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                            const int receive_counts[], const int receive_offsets[],
                            MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Neighbor_allgatherv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                              void* receive, const MPI_Count receive_counts[],
                              const MPI_Aint receive_offsets[], MPI_Datatype receive_type,
                              MPI_Comm comm);
int MPI_Ineighbor_allgatherv(const void* send, int send_count, MPI_Datatype send_type,
                             void* receive, const int receive_counts[], const int receive_offsets[],
                             MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request);
int MPI_Ineighbor_allgatherv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                               void* receive, const MPI_Count receive_counts[],
                               const MPI_Aint receive_offsets[], MPI_Datatype receive_type,
                               MPI_Comm comm, MPI_Request* request);
int MPI_Neighbor_allgatherv_init(const void* send, int send_count, MPI_Datatype send_type,
                                 void* receive, const int receive_counts[],
                                 const int receive_offsets[], MPI_Datatype receive_type,
                                 MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_allgatherv_init_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                                   void* receive, const MPI_Count receive_counts[],
                                   const MPI_Aint receive_offsets[], MPI_Datatype receive_type,
                                   MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_alltoallv(const void* send, const int send_counts[], const int send_offsets[],
                           MPI_Datatype send_type, void* receive, const int receive_counts[],
                           const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Neighbor_alltoallv_c(const void* send, const MPI_Count send_counts[],
                             const MPI_Aint send_offsets[], MPI_Datatype send_type, void* receive,
                             const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                             MPI_Datatype receive_type, MPI_Comm comm);
int MPI_Ineighbor_alltoallv(const void* send, const int send_counts[], const int send_offsets[],
                            MPI_Datatype send_type, void* receive, const int receive_counts[],
                            const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm,
                            MPI_Request* request);
int MPI_Ineighbor_alltoallv_c(const void* send, const MPI_Count send_counts[],
                              const MPI_Aint send_offsets[], MPI_Datatype send_type, void* receive,
                              const MPI_Count receive_counts[], const MPI_Aint receive_offsets[],
                              MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request);
int MPI_Neighbor_alltoallv_init(const void* send, const int send_counts[], const int send_offsets[],
                                MPI_Datatype send_type, void* receive, const int receive_counts[],
                                const int receive_offsets[], MPI_Datatype receive_type,
                                MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_alltoallv_init_c(const void* send, const MPI_Count send_counts[],
                                  const MPI_Aint send_offsets[], MPI_Datatype send_type,
                                  void* receive, const MPI_Count receive_counts[],
                                  const MPI_Aint receive_offsets[], MPI_Datatype receive_type,
                                  MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Neighbor_alltoallw(const void* send, const int send_counts[], const MPI_Aint send_offsets[],
                           const MPI_Datatype send_types[], void* receive,
                           const int receive_counts[], const MPI_Aint receive_offsets[],
                           const MPI_Datatype receive_types[], MPI_Comm comm);
int MPI_Neighbor_alltoallw_c(const void* send, const MPI_Count send_counts[],
                             const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                             void* receive, const MPI_Count receive_counts[],
                             const MPI_Aint receive_offsets[], const MPI_Datatype receive_types[],
                             MPI_Comm comm);
int MPI_Ineighbor_alltoallw(const void* send, const int send_counts[],
                            const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                            void* receive, const int receive_counts[],
                            const MPI_Aint receive_offsets[], const MPI_Datatype receive_types[],
                            MPI_Comm comm, MPI_Request* request);
int MPI_Ineighbor_alltoallw_c(const void* send, const MPI_Count send_counts[],
                              const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                              void* receive, const MPI_Count receive_counts[],
                              const MPI_Aint receive_offsets[], const MPI_Datatype receive_types[],
                              MPI_Comm comm, MPI_Request* request);
int MPI_Neighbor_alltoallw_init(const void* send, const int send_counts[],
                                const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                                void* receive, const int receive_counts[],
                                const MPI_Aint receive_offsets[],
                                const MPI_Datatype receive_types[], MPI_Comm comm, MPI_Info info,
                                MPI_Request* request);
int MPI_Neighbor_alltoallw_init_c(const void* send, const MPI_Count send_counts[],
                                  const MPI_Aint send_offsets[], const MPI_Datatype send_types[],
                                  void* receive, const MPI_Count receive_counts[],
                                  const MPI_Aint receive_offsets[],
                                  const MPI_Datatype receive_types[], MPI_Comm comm, MPI_Info info,
                                  MPI_Request* request);

/* Reductions */
int MPI_Reduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm);
int MPI_Reduce_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                 int root, MPI_Comm comm);
int MPI_Ireduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
                MPI_Comm comm, MPI_Request* request);
int MPI_Ireduce_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                  int root, MPI_Comm comm, MPI_Request* request);
int MPI_Reduce_init(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                    int root, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Reduce_init_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type,
                      MPI_Op op, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm);
int MPI_Allreduce_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm);
int MPI_Iallreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request);
int MPI_Iallreduce_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                     MPI_Comm comm, MPI_Request* request);
int MPI_Allreduce_init(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                       MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Allreduce_init_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type,
                         MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Scan(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
             MPI_Comm comm);
int MPI_Scan_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm);
int MPI_Iscan(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
              MPI_Comm comm, MPI_Request* request);
int MPI_Iscan_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                MPI_Comm comm, MPI_Request* request);
int MPI_Scan_init(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Scan_init_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Exscan(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm);
int MPI_Exscan_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                 MPI_Comm comm);
int MPI_Iexscan(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                MPI_Comm comm, MPI_Request* request);
int MPI_Iexscan_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm, MPI_Request* request);
int MPI_Exscan_init(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Exscan_init_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type,
                      MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Reduce_scatter_block(const void* send, void* receive, int count, MPI_Datatype type,
                             MPI_Op op, MPI_Comm comm);
int MPI_Reduce_scatter_block_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type,
                               MPI_Op op, MPI_Comm comm);
int MPI_Ireduce_scatter_block(const void* send, void* receive, int count, MPI_Datatype type,
                              MPI_Op op, MPI_Comm comm, MPI_Request* request);
int MPI_Ireduce_scatter_block_c(const void* send, void* receive, MPI_Count count, MPI_Datatype type,
                                MPI_Op op, MPI_Comm comm, MPI_Request* request);
int MPI_Reduce_scatter_block_init(const void* send, void* receive, int count, MPI_Datatype type,
                                  MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Reduce_scatter_block_init_c(const void* send, void* receive, MPI_Count count,
                                    MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Info info,
                                    MPI_Request* request);
int MPI_Reduce_scatter(const void* send, void* receive, const int counts[], MPI_Datatype type,
                       MPI_Op op, MPI_Comm comm);
int MPI_Reduce_scatter_c(const void* send, void* receive, const MPI_Count counts[],
                         MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Ireduce_scatter(const void* send, void* receive, const int counts[], MPI_Datatype type,
                        MPI_Op op, MPI_Comm comm, MPI_Request* request);
int MPI_Ireduce_scatter_c(const void* send, void* receive, const MPI_Count counts[],
                          MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request);
int MPI_Reduce_scatter_init(const void* send, void* receive, const int counts[], MPI_Datatype type,
                            MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Reduce_scatter_init_c(const void* send, void* receive, const MPI_Count counts[],
                              MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Info info,
                              MPI_Request* request);
int MPI_Reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op);
int MPI_Reduce_local_c(const void* left, void* right, MPI_Count count, MPI_Datatype type,
                       MPI_Op op);
int MPI_Op_create(MPI_User_function* function, int commutative, MPI_Op* op);
int MPI_Op_create_c(MPI_User_function_c* function, int commutative, MPI_Op* op);
int MPI_Op_commutative(MPI_Op op, int* commutative);
int MPI_Op_free(MPI_Op* op);
