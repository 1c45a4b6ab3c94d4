/* Starting and ending */
int MPI_Init(int* argc, char*** argv);
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided);
int MPI_Finalize(void);
int MPI_Abort(MPI_Comm comm, int code);
int MPI_Initialized(int* flag);
int MPI_Finalized(int* flag);
int MPI_Is_thread_main(int* flag);
int MPI_Query_thread(int* provided);

/* The library and the machine */
int MPI_Get_version(int* major, int* minor);
int MPI_Abi_get_version(int* major, int* minor);
int MPI_Get_library_version(char* text, int* length);
int MPI_Get_processor_name(char* text, int* length);
int MPI_Abi_get_info(MPI_Info* info);
int MPI_Abi_get_fortran_info(MPI_Info* info);
int MPI_Get_hw_resource_info(MPI_Info* info);
int MPI_Abi_set_fortran_info(MPI_Info info);
int MPI_Abi_get_fortran_booleans(int size, void* true_value, void* false_value, int* is_set);
int MPI_Abi_set_fortran_booleans(int size, void* true_value, void* false_value);
double MPI_Wtime(void);
double MPI_Wtick(void);
int MPI_Pcontrol(int level, ...);
int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void* address);
int MPI_Free_mem(void* memory);

/* Errors */
int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler);
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler);
int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler);
int MPI_Comm_call_errhandler(MPI_Comm comm, int code);
int MPI_Errhandler_free(MPI_Errhandler* handler);
int MPI_Error_class(int code, int* error_class);
int MPI_Error_string(int code, char* text, int* length);
int MPI_Add_error_class(int* error_class);
int MPI_Add_error_code(int error_class, int* code);
int MPI_Add_error_string(int code, const char* text);
int MPI_Remove_error_class(int error_class);
int MPI_Remove_error_code(int code);
int MPI_Remove_error_string(int code);

/* Info objects */
int MPI_Info_create(MPI_Info* info);
int MPI_Info_free(MPI_Info* info);
int MPI_Info_create_env(int argc, char* argv[], MPI_Info* info);
int MPI_Info_dup(MPI_Info info, MPI_Info* result);
int MPI_Info_set(MPI_Info info, const char* key, const char* value);
int MPI_Info_delete(MPI_Info info, const char* key);
int MPI_Info_get_string(MPI_Info info, const char* key, int* room, char* value, int* found);
int MPI_Info_get(MPI_Info info, const char* key, int room, char* value, int* found);
int MPI_Info_get_valuelen(MPI_Info info, const char* key, int* length, int* found);
int MPI_Info_get_nkeys(MPI_Info info, int* count);
int MPI_Info_get_nthkey(MPI_Info info, int position, char* key);

/* Handles as integers */
int MPI_Comm_toint(MPI_Comm handle);
MPI_Comm MPI_Comm_fromint(int number);
int MPI_Errhandler_toint(MPI_Errhandler handle);
MPI_Errhandler MPI_Errhandler_fromint(int number);
int MPI_File_toint(MPI_File handle);
MPI_File MPI_File_fromint(int number);
int MPI_Group_toint(MPI_Group handle);
MPI_Group MPI_Group_fromint(int number);
int MPI_Info_toint(MPI_Info handle);
MPI_Info MPI_Info_fromint(int number);
int MPI_Message_toint(MPI_Message handle);
MPI_Message MPI_Message_fromint(int number);
int MPI_Op_toint(MPI_Op handle);
MPI_Op MPI_Op_fromint(int number);
int MPI_Request_toint(MPI_Request handle);
MPI_Request MPI_Request_fromint(int number);
int MPI_Session_toint(MPI_Session handle);
MPI_Session MPI_Session_fromint(int number);
int MPI_Type_toint(MPI_Datatype handle);
MPI_Datatype MPI_Type_fromint(int number);
int MPI_Win_toint(MPI_Win handle);
MPI_Win MPI_Win_fromint(int number);
