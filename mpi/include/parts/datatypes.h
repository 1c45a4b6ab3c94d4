/* Making datatypes */
int MPI_Type_contiguous(int count, MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_contiguous_c(MPI_Count count, MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_vector(int count, int length, int stride, MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_vector_c(MPI_Count count, MPI_Count length, MPI_Count stride, MPI_Datatype type,
                      MPI_Datatype* result);
int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype type,
                            MPI_Datatype* result);
int MPI_Type_create_hvector_c(MPI_Count count, MPI_Count length, MPI_Count stride,
                              MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_indexed(int count, const int lengths[], const int offsets[], MPI_Datatype type,
                     MPI_Datatype* result);
int MPI_Type_indexed_c(MPI_Count count, const MPI_Count lengths[], const MPI_Count offsets[],
                       MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint offsets[],
                             MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_hindexed_c(MPI_Count count, const MPI_Count lengths[],
                               const MPI_Count offsets[], MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_indexed_block(int count, int length, const int offsets[], MPI_Datatype type,
                                  MPI_Datatype* result);
int MPI_Type_create_indexed_block_c(MPI_Count count, MPI_Count length, const MPI_Count offsets[],
                                    MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_hindexed_block(int count, int length, const MPI_Aint offsets[],
                                   MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_hindexed_block_c(MPI_Count count, MPI_Count length, const MPI_Count offsets[],
                                     MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[],
                           const MPI_Datatype types[], MPI_Datatype* result);
int MPI_Type_create_struct_c(MPI_Count count, const MPI_Count lengths[], const MPI_Count offsets[],
                             const MPI_Datatype types[], MPI_Datatype* result);
int MPI_Type_create_subarray(int dimensions, const int sizes[], const int lengths[],
                             const int starts[], int order, MPI_Datatype type,
                             MPI_Datatype* result);
int MPI_Type_create_subarray_c(int dimensions, const MPI_Count sizes[], const MPI_Count lengths[],
                               const MPI_Count starts[], int order, MPI_Datatype type,
                               MPI_Datatype* result);
int MPI_Type_create_darray(int size, int rank, int dimensions, const int sizes[],
                           const int distributions[], const int blocks[], const int grid[],
                           int order, MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_darray_c(int size, int rank, int dimensions, const MPI_Count sizes[],
                             const int distributions[], const int blocks[], const int grid[],
                             int order, MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_resized(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent,
                            MPI_Datatype* result);
int MPI_Type_create_resized_c(MPI_Datatype type, MPI_Count lower_bound, MPI_Count extent,
                              MPI_Datatype* result);
int MPI_Type_dup(MPI_Datatype type, MPI_Datatype* result);
int MPI_Type_create_f90_integer(int range, MPI_Datatype* result);
int MPI_Type_create_f90_real(int precision, int range, MPI_Datatype* result);
int MPI_Type_create_f90_complex(int precision, int range, MPI_Datatype* result);
int MPI_Type_match_size(int type_class, int size, MPI_Datatype* result);
int MPI_Type_get_value_index(MPI_Datatype value_type, MPI_Datatype index_type,
                             MPI_Datatype* result);
int MPI_Type_commit(MPI_Datatype* type);
int MPI_Type_free(MPI_Datatype* type);

/* Asking about datatypes */
int MPI_Type_size(MPI_Datatype type, int* size);
int MPI_Type_size_c(MPI_Datatype type, MPI_Count* size);
int MPI_Type_size_x(MPI_Datatype type, MPI_Count* size);
int MPI_Type_get_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent);
int MPI_Type_get_extent_c(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent);
int MPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent);
int MPI_Type_get_true_extent_c(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent);
int MPI_Type_get_extent_x(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent);
int MPI_Type_get_true_extent_x(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent);
int MPI_Type_get_envelope(MPI_Datatype type, int* integers, int* addresses, int* types,
                          int* combiner);
int MPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count* integers, MPI_Count* addresses,
                            MPI_Count* counts, MPI_Count* types, int* combiner);
int MPI_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int type_room,
                          int integers[], MPI_Aint addresses[], MPI_Datatype types[]);
int MPI_Type_get_contents_c(MPI_Datatype type, MPI_Count integer_room, MPI_Count address_room,
                            MPI_Count count_room, MPI_Count type_room, int integers[],
                            MPI_Aint addresses[], MPI_Count counts[], MPI_Datatype types[]);
int MPI_Type_create_keyval(MPI_Type_copy_attr_function* on_copy,
                           MPI_Type_delete_attr_function* on_delete, int* key, void* state);
int MPI_Type_free_keyval(int* key);
int MPI_Type_set_attr(MPI_Datatype type, int key, void* value);
int MPI_Type_get_attr(MPI_Datatype type, int key, void* value, int* found);
int MPI_Type_delete_attr(MPI_Datatype type, int key);
int MPI_Type_set_name(MPI_Datatype type, const char* name);
int MPI_Type_get_name(MPI_Datatype type, char* name, int* length);

/* Addresses */
int MPI_Get_address(const void* location, MPI_Aint* address);
MPI_Aint MPI_Aint_add(MPI_Aint base, MPI_Aint offset);
MPI_Aint MPI_Aint_diff(MPI_Aint first, MPI_Aint second);

/* Packing */
int MPI_Pack(const void* data, int count, MPI_Datatype type, void* packed, int size, int* position,
             MPI_Comm comm);
int MPI_Pack_c(const void* data, MPI_Count count, MPI_Datatype type, void* packed, MPI_Count size,
               MPI_Count* position, MPI_Comm comm);
int MPI_Unpack(const void* packed, int size, int* position, void* data, int count,
               MPI_Datatype type, MPI_Comm comm);
int MPI_Unpack_c(const void* packed, MPI_Count size, MPI_Count* position, void* data,
                 MPI_Count count, MPI_Datatype type, MPI_Comm comm);
int MPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int* size);
int MPI_Pack_size_c(MPI_Count count, MPI_Datatype type, MPI_Comm comm, MPI_Count* size);
int MPI_Pack_external(const char* format, const void* data, int count, MPI_Datatype type,
                      void* packed, MPI_Aint size, MPI_Aint* position);
int MPI_Pack_external_c(const char* format, const void* data, MPI_Count count, MPI_Datatype type,
                        void* packed, MPI_Count size, MPI_Count* position);
int MPI_Unpack_external(const char* format, const void* packed, MPI_Aint size, MPI_Aint* position,
                        void* data, int count, MPI_Datatype type);
int MPI_Unpack_external_c(const char* format, const void* packed, MPI_Count size,
                          MPI_Count* position, void* data, MPI_Count count, MPI_Datatype type);
int MPI_Pack_external_size(const char* format, int count, MPI_Datatype type, MPI_Aint* size);
int MPI_Pack_external_size_c(const char* format, MPI_Count count, MPI_Datatype type,
                             MPI_Count* size);
