/* Not supported: one-sided communication */
int MPI_Win_create(void* memory, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win* window);
int MPI_Win_create_c(void* memory, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                     MPI_Win* window);
int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* address,
                     MPI_Win* window);
int MPI_Win_allocate_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void* address,
                       MPI_Win* window);
int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* address,
                            MPI_Win* window);
int MPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                              void* address, MPI_Win* window);
int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* window);
int MPI_Win_free(MPI_Win* window);
int MPI_Win_attach(MPI_Win window, void* memory, MPI_Aint size);
int MPI_Win_detach(MPI_Win window, const void* memory);
int MPI_Win_shared_query(MPI_Win window, int rank, MPI_Aint* size, int* unit, void* address);
int MPI_Win_shared_query_c(MPI_Win window, int rank, MPI_Aint* size, MPI_Aint* unit, void* address);
int MPI_Win_get_group(MPI_Win window, MPI_Group* result);
int MPI_Win_get_info(MPI_Win window, MPI_Info* info);
int MPI_Win_set_info(MPI_Win window, MPI_Info info);
int MPI_Win_create_keyval(MPI_Win_copy_attr_function* on_copy,
                          MPI_Win_delete_attr_function* on_delete, int* key, void* state);
int MPI_Win_free_keyval(int* key);
int MPI_Win_set_attr(MPI_Win window, int key, void* value);
int MPI_Win_get_attr(MPI_Win window, int key, void* value, int* found);
int MPI_Win_delete_attr(MPI_Win window, int key);
int MPI_Win_set_name(MPI_Win window, const char* name);
int MPI_Win_get_name(MPI_Win window, char* name, int* length);
int MPI_Win_create_errhandler(MPI_Win_errhandler_function* function, MPI_Errhandler* handler);
int MPI_Win_set_errhandler(MPI_Win window, MPI_Errhandler handler);
int MPI_Win_get_errhandler(MPI_Win window, MPI_Errhandler* handler);
int MPI_Win_call_errhandler(MPI_Win window, int code);
int MPI_Win_fence(int assertions, MPI_Win window);
int MPI_Win_lock_all(int assertions, MPI_Win window);
int MPI_Win_start(MPI_Group group, int assertions, MPI_Win window);
int MPI_Win_post(MPI_Group group, int assertions, MPI_Win window);
int MPI_Win_lock(int kind, int rank, int assertions, MPI_Win window);
int MPI_Win_unlock(int rank, MPI_Win window);
int MPI_Win_flush(int rank, MPI_Win window);
int MPI_Win_flush_local(int rank, MPI_Win window);
int MPI_Win_complete(MPI_Win window);
int MPI_Win_wait(MPI_Win window);
int MPI_Win_unlock_all(MPI_Win window);
int MPI_Win_flush_all(MPI_Win window);
int MPI_Win_flush_local_all(MPI_Win window);
int MPI_Win_sync(MPI_Win window);
int MPI_Win_test(MPI_Win window, int* done);
int MPI_Put(const void* data, int count, MPI_Datatype type, int target, MPI_Aint offset,
            int target_count, MPI_Datatype target_type, MPI_Win window);
int MPI_Put_c(const void* data, MPI_Count count, MPI_Datatype type, int target, MPI_Aint offset,
              MPI_Count target_count, MPI_Datatype target_type, MPI_Win window);
int MPI_Rput(const void* data, int count, MPI_Datatype type, int target, MPI_Aint offset,
             int target_count, MPI_Datatype target_type, MPI_Win window, MPI_Request* request);
int MPI_Rput_c(const void* data, MPI_Count count, MPI_Datatype type, int target, MPI_Aint offset,
               MPI_Count target_count, MPI_Datatype target_type, MPI_Win window,
               MPI_Request* request);
int MPI_Get(void* data, int count, MPI_Datatype type, int target, MPI_Aint offset, int target_count,
            MPI_Datatype target_type, MPI_Win window);
int MPI_Get_c(void* data, MPI_Count count, MPI_Datatype type, int target, MPI_Aint offset,
              MPI_Count target_count, MPI_Datatype target_type, MPI_Win window);
int MPI_Rget(void* data, int count, MPI_Datatype type, int target, MPI_Aint offset,
             int target_count, MPI_Datatype target_type, MPI_Win window, MPI_Request* request);
int MPI_Rget_c(void* data, MPI_Count count, MPI_Datatype type, int target, MPI_Aint offset,
               MPI_Count target_count, MPI_Datatype target_type, MPI_Win window,
               MPI_Request* request);
int MPI_Accumulate(const void* data, int count, MPI_Datatype type, int target, MPI_Aint offset,
                   int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window);
int MPI_Accumulate_c(const void* data, MPI_Count count, MPI_Datatype type, int target,
                     MPI_Aint offset, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
                     MPI_Win window);
int MPI_Raccumulate(const void* data, int count, MPI_Datatype type, int target, MPI_Aint offset,
                    int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window,
                    MPI_Request* request);
int MPI_Raccumulate_c(const void* data, MPI_Count count, MPI_Datatype type, int target,
                      MPI_Aint offset, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
                      MPI_Win window, MPI_Request* request);
int MPI_Get_accumulate(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                       int receive_count, MPI_Datatype receive_type, int target, MPI_Aint offset,
                       int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window);
int MPI_Get_accumulate_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                         void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                         int target, MPI_Aint offset, MPI_Count target_count,
                         MPI_Datatype target_type, MPI_Op op, MPI_Win window);
int MPI_Rget_accumulate(const void* send, int send_count, MPI_Datatype send_type, void* receive,
                        int receive_count, MPI_Datatype receive_type, int target, MPI_Aint offset,
                        int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window,
                        MPI_Request* request);
int MPI_Rget_accumulate_c(const void* send, MPI_Count send_count, MPI_Datatype send_type,
                          void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                          int target, MPI_Aint offset, MPI_Count target_count,
                          MPI_Datatype target_type, MPI_Op op, MPI_Win window,
                          MPI_Request* request);
int MPI_Fetch_and_op(const void* data, void* result, MPI_Datatype type, int target, MPI_Aint offset,
                     MPI_Op op, MPI_Win window);
int MPI_Compare_and_swap(const void* data, const void* expected, void* result, MPI_Datatype type,
                         int target, MPI_Aint offset, MPI_Win window);

/* Not supported: MPI-IO */
int MPI_File_open(MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file);
int MPI_File_close(MPI_File* file);
int MPI_File_delete(const char* path, MPI_Info info);
int MPI_File_sync(MPI_File file);
int MPI_File_set_size(MPI_File file, MPI_Offset size);
int MPI_File_preallocate(MPI_File file, MPI_Offset size);
int MPI_File_get_size(MPI_File file, MPI_Offset* size);
int MPI_File_get_group(MPI_File file, MPI_Group* result);
int MPI_File_get_amode(MPI_File file, int* mode);
int MPI_File_get_info(MPI_File file, MPI_Info* info);
int MPI_File_set_info(MPI_File file, MPI_Info info);
int MPI_File_get_atomicity(MPI_File file, int* flag);
int MPI_File_set_atomicity(MPI_File file, int flag);
int MPI_File_set_view(MPI_File file, MPI_Offset offset, MPI_Datatype type, MPI_Datatype file_type,
                      const char* format, MPI_Info info);
int MPI_File_get_view(MPI_File file, MPI_Offset* offset, MPI_Datatype* type,
                      MPI_Datatype* file_type, char* format);
int MPI_File_get_type_extent(MPI_File file, MPI_Datatype type, MPI_Aint* extent);
int MPI_File_get_type_extent_c(MPI_File file, MPI_Datatype type, MPI_Count* extent);
int MPI_File_seek(MPI_File file, MPI_Offset offset, int whence);
int MPI_File_seek_shared(MPI_File file, MPI_Offset offset, int whence);
int MPI_File_get_position(MPI_File file, MPI_Offset* offset);
int MPI_File_get_position_shared(MPI_File file, MPI_Offset* offset);
int MPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset* bytes);
int MPI_File_read(MPI_File file, void* data, int count, MPI_Datatype type, MPI_Status* status);
int MPI_File_read_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                    MPI_Status* status);
int MPI_File_read_all(MPI_File file, void* data, int count, MPI_Datatype type, MPI_Status* status);
int MPI_File_read_all_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                        MPI_Status* status);
int MPI_File_read_shared(MPI_File file, void* data, int count, MPI_Datatype type,
                         MPI_Status* status);
int MPI_File_read_shared_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                           MPI_Status* status);
int MPI_File_read_ordered(MPI_File file, void* data, int count, MPI_Datatype type,
                          MPI_Status* status);
int MPI_File_read_ordered_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                            MPI_Status* status);
int MPI_File_read_at(MPI_File file, MPI_Offset offset, void* data, int count, MPI_Datatype type,
                     MPI_Status* status);
int MPI_File_read_at_c(MPI_File file, MPI_Offset offset, void* data, MPI_Count count,
                       MPI_Datatype type, MPI_Status* status);
int MPI_File_read_at_all(MPI_File file, MPI_Offset offset, void* data, int count, MPI_Datatype type,
                         MPI_Status* status);
int MPI_File_read_at_all_c(MPI_File file, MPI_Offset offset, void* data, MPI_Count count,
                           MPI_Datatype type, MPI_Status* status);
int MPI_File_iread(MPI_File file, void* data, int count, MPI_Datatype type, MPI_Request* request);
int MPI_File_iread_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                     MPI_Request* request);
int MPI_File_iread_all(MPI_File file, void* data, int count, MPI_Datatype type,
                       MPI_Request* request);
int MPI_File_iread_all_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                         MPI_Request* request);
int MPI_File_iread_shared(MPI_File file, void* data, int count, MPI_Datatype type,
                          MPI_Request* request);
int MPI_File_iread_shared_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type,
                            MPI_Request* request);
int MPI_File_iread_at(MPI_File file, MPI_Offset offset, void* data, int count, MPI_Datatype type,
                      MPI_Request* request);
int MPI_File_iread_at_c(MPI_File file, MPI_Offset offset, void* data, MPI_Count count,
                        MPI_Datatype type, MPI_Request* request);
int MPI_File_iread_at_all(MPI_File file, MPI_Offset offset, void* data, int count,
                          MPI_Datatype type, MPI_Request* request);
int MPI_File_iread_at_all_c(MPI_File file, MPI_Offset offset, void* data, MPI_Count count,
                            MPI_Datatype type, MPI_Request* request);
int MPI_File_read_all_begin(MPI_File file, void* data, int count, MPI_Datatype type);
int MPI_File_read_all_begin_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type);
int MPI_File_read_ordered_begin(MPI_File file, void* data, int count, MPI_Datatype type);
int MPI_File_read_ordered_begin_c(MPI_File file, void* data, MPI_Count count, MPI_Datatype type);
int MPI_File_read_at_all_begin(MPI_File file, MPI_Offset offset, void* data, int count,
                               MPI_Datatype type);
int MPI_File_read_at_all_begin_c(MPI_File file, MPI_Offset offset, void* data, MPI_Count count,
                                 MPI_Datatype type);
int MPI_File_read_all_end(MPI_File file, void* data, MPI_Status* status);
int MPI_File_read_at_all_end(MPI_File file, void* data, MPI_Status* status);
int MPI_File_read_ordered_end(MPI_File file, void* data, MPI_Status* status);
int MPI_File_write(MPI_File file, const void* data, int count, MPI_Datatype type,
                   MPI_Status* status);
int MPI_File_write_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                     MPI_Status* status);
int MPI_File_write_all(MPI_File file, const void* data, int count, MPI_Datatype type,
                       MPI_Status* status);
int MPI_File_write_all_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                         MPI_Status* status);
int MPI_File_write_shared(MPI_File file, const void* data, int count, MPI_Datatype type,
                          MPI_Status* status);
int MPI_File_write_shared_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                            MPI_Status* status);
int MPI_File_write_ordered(MPI_File file, const void* data, int count, MPI_Datatype type,
                           MPI_Status* status);
int MPI_File_write_ordered_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                             MPI_Status* status);
int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void* data, int count,
                      MPI_Datatype type, MPI_Status* status);
int MPI_File_write_at_c(MPI_File file, MPI_Offset offset, const void* data, MPI_Count count,
                        MPI_Datatype type, MPI_Status* status);
int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void* data, int count,
                          MPI_Datatype type, MPI_Status* status);
int MPI_File_write_at_all_c(MPI_File file, MPI_Offset offset, const void* data, MPI_Count count,
                            MPI_Datatype type, MPI_Status* status);
int MPI_File_iwrite(MPI_File file, const void* data, int count, MPI_Datatype type,
                    MPI_Request* request);
int MPI_File_iwrite_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                      MPI_Request* request);
int MPI_File_iwrite_all(MPI_File file, const void* data, int count, MPI_Datatype type,
                        MPI_Request* request);
int MPI_File_iwrite_all_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                          MPI_Request* request);
int MPI_File_iwrite_shared(MPI_File file, const void* data, int count, MPI_Datatype type,
                           MPI_Request* request);
int MPI_File_iwrite_shared_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type,
                             MPI_Request* request);
int MPI_File_iwrite_at(MPI_File file, MPI_Offset offset, const void* data, int count,
                       MPI_Datatype type, MPI_Request* request);
int MPI_File_iwrite_at_c(MPI_File file, MPI_Offset offset, const void* data, MPI_Count count,
                         MPI_Datatype type, MPI_Request* request);
int MPI_File_iwrite_at_all(MPI_File file, MPI_Offset offset, const void* data, int count,
                           MPI_Datatype type, MPI_Request* request);
int MPI_File_iwrite_at_all_c(MPI_File file, MPI_Offset offset, const void* data, MPI_Count count,
                             MPI_Datatype type, MPI_Request* request);
int MPI_File_write_all_begin(MPI_File file, const void* data, int count, MPI_Datatype type);
int MPI_File_write_all_begin_c(MPI_File file, const void* data, MPI_Count count, MPI_Datatype type);
int MPI_File_write_ordered_begin(MPI_File file, const void* data, int count, MPI_Datatype type);
int MPI_File_write_ordered_begin_c(MPI_File file, const void* data, MPI_Count count,
                                   MPI_Datatype type);
int MPI_File_write_at_all_begin(MPI_File file, MPI_Offset offset, const void* data, int count,
                                MPI_Datatype type);
int MPI_File_write_at_all_begin_c(MPI_File file, MPI_Offset offset, const void* data,
                                  MPI_Count count, MPI_Datatype type);
int MPI_File_write_all_end(MPI_File file, const void* data, MPI_Status* status);
int MPI_File_write_at_all_end(MPI_File file, const void* data, MPI_Status* status);
int MPI_File_write_ordered_end(MPI_File file, const void* data, MPI_Status* status);
int MPI_File_create_errhandler(MPI_File_errhandler_function* function, MPI_Errhandler* handler);
int MPI_File_set_errhandler(MPI_File file, MPI_Errhandler handler);
int MPI_File_get_errhandler(MPI_File file, MPI_Errhandler* handler);
int MPI_File_call_errhandler(MPI_File file, int code);
int MPI_Register_datarep(const char* format, MPI_Datarep_conversion_function* on_read,
                         MPI_Datarep_conversion_function* on_write,
                         MPI_Datarep_extent_function* extent, void* state);
int MPI_Register_datarep_c(const char* format, MPI_Datarep_conversion_function_c* on_read,
                           MPI_Datarep_conversion_function_c* on_write,
                           MPI_Datarep_extent_function* extent, void* state);

/* Not supported: sessions */
int MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session* session);
int MPI_Session_finalize(MPI_Session* session);
int MPI_Session_get_info(MPI_Session session, MPI_Info* info);
int MPI_Session_get_num_psets(MPI_Session session, MPI_Info info, int* count);
int MPI_Session_get_nth_pset(MPI_Session session, MPI_Info info, int position, int* length,
                             char* name);
int MPI_Session_get_pset_info(MPI_Session session, const char* name, MPI_Info* info);
int MPI_Group_from_session_pset(MPI_Session session, const char* name, MPI_Group* result);
int MPI_Session_attach_buffer(MPI_Session session, void* buffer, int size);
int MPI_Session_attach_buffer_c(MPI_Session session, void* buffer, MPI_Count size);
int MPI_Session_detach_buffer(MPI_Session session, void* address, int* size);
int MPI_Session_detach_buffer_c(MPI_Session session, void* address, MPI_Count* size);
int MPI_Session_flush_buffer(MPI_Session session);
int MPI_Session_iflush_buffer(MPI_Session session, MPI_Request* request);
int MPI_Session_create_errhandler(MPI_Session_errhandler_function* function,
                                  MPI_Errhandler* handler);
int MPI_Session_set_errhandler(MPI_Session session, MPI_Errhandler handler);
int MPI_Session_get_errhandler(MPI_Session session, MPI_Errhandler* handler);
int MPI_Session_call_errhandler(MPI_Session session, int code);

/* Not supported: partitioned communication */
int MPI_Psend_init(const void* data, int partitions, MPI_Count count, MPI_Datatype type,
                   int destination, int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Psend_init_c(const void* data, int partitions, MPI_Count count, MPI_Datatype type,
                     int destination, int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Precv_init(void* data, int partitions, MPI_Count count, MPI_Datatype type, int source,
                   int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Precv_init_c(void* data, int partitions, MPI_Count count, MPI_Datatype type, int source,
                     int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request);
int MPI_Pready(int partition, MPI_Request request);
int MPI_Pready_range(int first, int last, MPI_Request request);
int MPI_Pready_list(int count, const int partitions[], MPI_Request request);
int MPI_Parrived(MPI_Request request, int partition, int* flag);

/* Not supported: dynamic processes */
int MPI_Comm_spawn(const char* command, char* arguments[], int processes, MPI_Info info, int root,
                   MPI_Comm comm, MPI_Comm* result, int codes[]);
int MPI_Comm_spawn_multiple(int count, char* commands[], char** arguments[], const int processes[],
                            const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm* result,
                            int codes[]);
int MPI_Open_port(MPI_Info info, char* port);
int MPI_Close_port(const char* port);
int MPI_Comm_accept(const char* port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* result);
int MPI_Comm_connect(const char* port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* result);
int MPI_Comm_join(int descriptor, MPI_Comm* result);
int MPI_Publish_name(const char* service, MPI_Info info, const char* port);
int MPI_Unpublish_name(const char* service, MPI_Info info, const char* port);
int MPI_Lookup_name(const char* service, MPI_Info info, char* port);

/* Not supported: the tool interface */
int MPI_T_init_thread(int required, int* provided);
int MPI_T_finalize(void);
int MPI_T_cvar_get_num(int* count);
int MPI_T_pvar_get_num(int* count);
int MPI_T_event_get_num(int* count);
int MPI_T_source_get_num(int* count);
int MPI_T_category_get_num(int* count);
int MPI_T_cvar_get_index(const char* name, int* position);
int MPI_T_event_get_index(const char* name, int* position);
int MPI_T_category_get_index(const char* name, int* position);
int MPI_T_pvar_get_index(const char* name, int kind, int* position);
int MPI_T_enum_get_info(MPI_T_enum names, int* count, char* name, int* name_length);
int MPI_T_enum_get_item(MPI_T_enum names, int position, int* value, char* name, int* name_length);
int MPI_T_cvar_get_info(int position, char* name, int* name_length, int* verbosity,
                        MPI_Datatype* type, MPI_T_enum* names, char* description,
                        int* description_length, int* binding, int* scope);
int MPI_T_cvar_handle_alloc(int position, void* object, MPI_T_cvar_handle* handle, int* count);
int MPI_T_cvar_handle_free(MPI_T_cvar_handle* handle);
int MPI_T_cvar_read(MPI_T_cvar_handle handle, void* data);
int MPI_T_cvar_write(MPI_T_cvar_handle handle, const void* data);
int MPI_T_pvar_get_info(int position, char* name, int* name_length, int* verbosity, int* kind,
                        MPI_Datatype* type, MPI_T_enum* names, char* description,
                        int* description_length, int* binding, int* read_only, int* continuous,
                        int* is_atomic);
int MPI_T_pvar_session_create(MPI_T_pvar_session* session);
int MPI_T_pvar_session_free(MPI_T_pvar_session* session);
int MPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int position, void* object,
                            MPI_T_pvar_handle* handle, int* count);
int MPI_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle* handle);
int MPI_T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int MPI_T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int MPI_T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int MPI_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* data);
int MPI_T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* data);
int MPI_T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* data);
int MPI_T_category_changed(int* stamp);
int MPI_T_category_get_info(int position, char* name, int* name_length, char* description,
                            int* description_length, int* cvars, int* pvars, int* categories);
int MPI_T_category_get_num_events(int position, int* count);
int MPI_T_category_get_cvars(int position, int room, int positions[]);
int MPI_T_category_get_pvars(int position, int room, int positions[]);
int MPI_T_category_get_events(int position, int room, int positions[]);
int MPI_T_category_get_categories(int position, int room, int positions[]);
int MPI_T_source_get_info(int position, char* name, int* name_length, char* description,
                          int* description_length, MPI_T_source_order* order,
                          MPI_Count* ticks_per_second, MPI_Count* most_ticks, MPI_Info* info);
int MPI_T_source_get_timestamp(int position, MPI_Count* time);
int MPI_T_event_get_info(int position, char* name, int* name_length, int* verbosity,
                         MPI_Datatype types[], MPI_Aint offsets[], int* count, MPI_T_enum* names,
                         MPI_Info* info, char* description, int* description_length, int* binding);
int MPI_T_event_handle_alloc(int position, void* object, MPI_Info info,
                             MPI_T_event_registration* registration);
int MPI_T_event_handle_free(MPI_T_event_registration registration, void* state,
                            MPI_T_event_free_cb_function callback);
int MPI_T_event_handle_get_info(MPI_T_event_registration registration, MPI_Info* info);
int MPI_T_event_handle_set_info(MPI_T_event_registration registration, MPI_Info info);
int MPI_T_event_register_callback(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                  MPI_Info info, void* state, MPI_T_event_cb_function callback);
int MPI_T_event_callback_get_info(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                  MPI_Info* info);
int MPI_T_event_callback_set_info(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                  MPI_Info info);
int MPI_T_event_set_dropped_handler(MPI_T_event_registration registration,
                                    MPI_T_event_dropped_cb_function callback);
int MPI_T_event_read(MPI_T_event_instance instance, int position, void* data);
int MPI_T_event_copy(MPI_T_event_instance instance, void* data);
int MPI_T_event_get_source(MPI_T_event_instance instance, int* source);
int MPI_T_event_get_timestamp(MPI_T_event_instance instance, MPI_Count* time);
