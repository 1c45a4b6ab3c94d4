/* Sending */
int MPI_Send(const void* data, int count, MPI_Datatype type, int destination, int tag,
             MPI_Comm comm);
int MPI_Send_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm);
int MPI_Ssend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm);
int MPI_Ssend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm);
int MPI_Bsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm);
int MPI_Bsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm);
int MPI_Rsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm);
int MPI_Rsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm);
int MPI_Isend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm, MPI_Request* request);
int MPI_Isend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm, MPI_Request* request);
int MPI_Issend(const void* data, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request* request);
int MPI_Issend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                 MPI_Comm comm, MPI_Request* request);
int MPI_Ibsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request* request);
int MPI_Ibsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                 MPI_Comm comm, MPI_Request* request);
int MPI_Irsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request* request);
int MPI_Irsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                 MPI_Comm comm, MPI_Request* request);
int MPI_Send_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                  MPI_Comm comm, MPI_Request* request);
int MPI_Send_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                    MPI_Comm comm, MPI_Request* request);
int MPI_Ssend_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request* request);
int MPI_Ssend_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request* request);
int MPI_Bsend_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request* request);
int MPI_Bsend_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request* request);
int MPI_Rsend_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request* request);
int MPI_Rsend_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request* request);

/* Receiving and probing */
int MPI_Recv(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status* status);
int MPI_Recv_c(void* data, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Status* status);
int MPI_Irecv(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request* request);
int MPI_Irecv_c(void* data, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                MPI_Request* request);
int MPI_Recv_init(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request* request);
int MPI_Recv_init_c(void* data, MPI_Count count, MPI_Datatype type, int source, int tag,
                    MPI_Comm comm, MPI_Request* request);
int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status* status);
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* found, MPI_Status* status);
int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status);
int MPI_Improbe(int source, int tag, MPI_Comm comm, int* found, MPI_Message* message,
                MPI_Status* status);
int MPI_Mrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status);
int MPI_Mrecv_c(void* data, MPI_Count count, MPI_Datatype type, MPI_Message* message,
                MPI_Status* status);
int MPI_Imrecv(void* data, int count, MPI_Datatype type, MPI_Message* message,
               MPI_Request* request);
int MPI_Imrecv_c(void* data, MPI_Count count, MPI_Datatype type, MPI_Message* message,
                 MPI_Request* request);

/* Both at once */
int MPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int destination,
                 int send_tag, void* receive, int receive_count, MPI_Datatype receive_type,
                 int source, int receive_tag, MPI_Comm comm, MPI_Status* status);
int MPI_Sendrecv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, int destination,
                   int send_tag, void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                   int source, int receive_tag, MPI_Comm comm, MPI_Status* status);
int MPI_Isendrecv(const void* send, int send_count, MPI_Datatype send_type, int destination,
                  int send_tag, void* receive, int receive_count, MPI_Datatype receive_type,
                  int source, int receive_tag, MPI_Comm comm, MPI_Request* request);
int MPI_Isendrecv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, int destination,
                    int send_tag, void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                    int source, int receive_tag, MPI_Comm comm, MPI_Request* request);
int MPI_Sendrecv_replace(void* data, int count, MPI_Datatype type, int destination, int send_tag,
                         int source, int receive_tag, MPI_Comm comm, MPI_Status* status);
int MPI_Sendrecv_replace_c(void* data, MPI_Count count, MPI_Datatype type, int destination,
                           int send_tag, int source, int receive_tag, MPI_Comm comm,
                           MPI_Status* status);
int MPI_Isendrecv_replace(void* data, int count, MPI_Datatype type, int destination, int send_tag,
                          int source, int receive_tag, MPI_Comm comm, MPI_Request* request);
int MPI_Isendrecv_replace_c(void* data, MPI_Count count, MPI_Datatype type, int destination,
                            int send_tag, int source, int receive_tag, MPI_Comm comm,
                            MPI_Request* request);

/* Room for buffered sends */
int MPI_Buffer_attach(void* buffer, int size);
int MPI_Buffer_attach_c(void* buffer, MPI_Count size);
int MPI_Buffer_detach(void* address, int* size);
int MPI_Buffer_detach_c(void* address, MPI_Count* size);
int MPI_Buffer_flush(void);
int MPI_Buffer_iflush(MPI_Request* request);
int MPI_Comm_attach_buffer(MPI_Comm comm, void* buffer, int size);
int MPI_Comm_attach_buffer_c(MPI_Comm comm, void* buffer, MPI_Count size);
int MPI_Comm_detach_buffer(MPI_Comm comm, void* address, int* size);
int MPI_Comm_detach_buffer_c(MPI_Comm comm, void* address, MPI_Count* size);
int MPI_Comm_flush_buffer(MPI_Comm comm);
int MPI_Comm_iflush_buffer(MPI_Comm comm, MPI_Request* request);

/* Requests */
int MPI_Start(MPI_Request* request);
int MPI_Cancel(MPI_Request* request);
int MPI_Request_free(MPI_Request* request);
int MPI_Startall(int count, MPI_Request requests[]);
int MPI_Wait(MPI_Request* request, MPI_Status* status);
int MPI_Waitall(int count, MPI_Request requests[], MPI_Status* statuses);
int MPI_Waitany(int count, MPI_Request requests[], int* which, MPI_Status* status);
int MPI_Waitsome(int count, MPI_Request requests[], int* finished, int which[],
                 MPI_Status* statuses);
int MPI_Testsome(int count, MPI_Request requests[], int* finished, int which[],
                 MPI_Status* statuses);
int MPI_Test(MPI_Request* request, int* done, MPI_Status* status);
int MPI_Testall(int count, MPI_Request requests[], int* done, MPI_Status* statuses);
int MPI_Testany(int count, MPI_Request requests[], int* which, int* done, MPI_Status* status);
int MPI_Request_get_status(MPI_Request request, int* done, MPI_Status* status);
int MPI_Request_get_status_all(int count, const MPI_Request requests[], int* done,
                               MPI_Status* statuses);
int MPI_Request_get_status_any(int count, const MPI_Request requests[], int* which, int* done,
                               MPI_Status* status);
int MPI_Request_get_status_some(int count, const MPI_Request requests[], int* finished, int which[],
                                MPI_Status* statuses);
int MPI_Grequest_start(MPI_Grequest_query_function* on_query, MPI_Grequest_free_function* on_free,
                       MPI_Grequest_cancel_function* on_cancel, void* state, MPI_Request* request);
int MPI_Grequest_complete(MPI_Request request);

/* Statuses */
int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count);
int MPI_Get_count_c(const MPI_Status* status, MPI_Datatype type, MPI_Count* count);
int MPI_Get_elements(const MPI_Status* status, MPI_Datatype type, int* count);
int MPI_Get_elements_c(const MPI_Status* status, MPI_Datatype type, MPI_Count* count);
int MPI_Get_elements_x(const MPI_Status* status, MPI_Datatype type, MPI_Count* count);
int MPI_Test_cancelled(const MPI_Status* status, int* cancelled);
int MPI_Status_get_source(const MPI_Status* status, int* value);
int MPI_Status_get_tag(const MPI_Status* status, int* value);
int MPI_Status_get_error(const MPI_Status* status, int* value);
int MPI_Status_set_source(MPI_Status* status, int value);
int MPI_Status_set_tag(MPI_Status* status, int value);
int MPI_Status_set_error(MPI_Status* status, int value);
int MPI_Status_set_cancelled(MPI_Status* status, int value);
int MPI_Status_set_elements(MPI_Status* status, MPI_Datatype type, int count);
int MPI_Status_set_elements_c(MPI_Status* status, MPI_Datatype type, MPI_Count count);
int MPI_Status_set_elements_x(MPI_Status* status, MPI_Datatype type, MPI_Count count);
