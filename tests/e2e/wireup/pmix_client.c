// pmix_client MODE: the parts of PMIx that an MPI program does not show, with libpmix as the
// client.
#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MUST(call) expect((call), PMIX_SUCCESS, #call)

static pmix_proc_t self;

static void expect(pmix_status_t status, pmix_status_t expected, const char* what) {
  if (status == expected) return;
  fprintf(stderr, "%s: %s\n", what, PMIx_Error_string(status));
  exit(3);
}

static pmix_proc_t peer(pmix_rank_t rank) {
  pmix_proc_t process = self;
  process.rank = rank;
  return process;
}

static pmix_value_t* get(pmix_rank_t rank, const char* key) {
  const pmix_proc_t process = peer(rank);
  pmix_value_t* value = NULL;
  MUST(PMIx_Get(&process, key, NULL, 0, &value));
  return value;
}

static pmix_info_t info(const char* key, const void* value, pmix_data_type_t type) {
  pmix_info_t result = {0};
  MUST(PMIx_Info_load(&result, key, value, type));
  return result;
}

// Ranks 0 and 1 read each other's key, after a fence of their own or with none.
static void exchange(int fence) {
  if (self.rank > 1) return;
  pmix_value_t value = {.type = PMIX_UINT32, .data.uint32 = 100 + self.rank};
  MUST(PMIx_Put(PMIX_GLOBAL, "number", &value));
  MUST(PMIx_Commit());
  const pmix_proc_t pair[] = {peer(0), peer(1)};
  const bool yes = true;
  const pmix_info_t collect = info(PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
  if (fence) MUST(PMIx_Fence(pair, 2, &collect, 1));
  printf("%u read %u\n", self.rank, get(1 - self.rank, "number")->data.uint32);
  MUST(PMIx_Fence(pair, 2, NULL, 0));
}

static void use_names(void) {
  const bool yes = true;
  const int second = 1;
  const pmix_info_t wait[] = {info(PMIX_WAIT, &yes, PMIX_BOOL),
                              info(PMIX_TIMEOUT, &second, PMIX_INT)};
  if (self.rank == 0) {
    pmix_pdata_t never = {.key = "never"};
    expect(PMIx_Lookup(&never, 1, NULL, 0), PMIX_ERR_NOT_FOUND, "a lookup");
    expect(PMIx_Lookup(&never, 1, wait, 2), PMIX_ERR_TIMEOUT, "a lookup that waits");
    const double number = 2.5;
    const pmix_info_t name = info("late", &number, PMIX_DOUBLE);
    MUST(PMIx_Publish(&name, 1));
    expect(PMIx_Publish(&name, 1), PMIX_ERR_DUPLICATE_KEY, "publishing twice");
  } else {
    pmix_pdata_t late = {.key = "late"};
    MUST(PMIx_Lookup(&late, 1, wait, 1));
    printf("%g from %u\n", late.value.data.dval, late.proc.rank);
  }
  MUST(PMIx_Fence(NULL, 0, NULL, 0));
}

static sem_t formed;

static void show_group(pmix_status_t status, pmix_info_t* results, size_t count, void* name,
                       pmix_release_cbfunc_t release, void* held) {
  MUST(status);
  for (size_t index = 0; index < count; ++index) {
    if (!PMIX_CHECK_KEY(&results[index], PMIX_GROUP_CONTEXT_ID)) continue;
    printf("%s %zu\n", (char*)name, results[index].value.data.size);
  }
  if (release) release(held);
  sem_post(&formed);
}

// Two at once, which the two ranks begin in opposite orders.
static void form_groups(void) {
  const bool yes = true;
  const pmix_info_t numbered = info(PMIX_GROUP_ASSIGN_CONTEXT_ID, &yes, PMIX_BOOL);
  const pmix_proc_t pair[] = {peer(0), peer(1)};
  char* names[] = {"a", "b"};
  sem_init(&formed, 0, 0);
  for (unsigned turn = 0; turn < 2; ++turn) {
    char* name = names[(turn + self.rank) % 2];
    MUST(PMIx_Group_construct_nb(name, pair, 2, &numbered, 1, show_group, name));
  }
  for (unsigned turn = 0; turn < 2; ++turn) sem_wait(&formed);
  for (unsigned turn = 0; turn < 2; ++turn) MUST(PMIx_Group_destruct(names[turn], NULL, 0));
}

static void show_binding(void) {
  const bool yes = true;
  const pmix_info_t optional = info(PMIX_OPTIONAL, &yes, PMIX_BOOL);
  const pmix_proc_t job = peer(PMIX_RANK_WILDCARD);
  pmix_value_t* value = NULL;
  const bool is_oversubscribed =
      PMIx_Get(&job, PMIX_NODE_OVERSUBSCRIBED, &optional, 1, &value) == PMIX_SUCCESS;
  printf("%s %s %d\n", get(self.rank, PMIX_CPUSET)->data.string,
         get(self.rank, PMIX_LOCALITY_STRING)->data.string, is_oversubscribed);
}

// Holds the job until standard input ends.
static void linger(void) {
  printf("%s\n", getenv("PMIX_SERVER_URI41"));
  fflush(stdout);
  while (getchar() != EOF) continue;
}

int main(int argc, char** argv) {
  const char* mode = argv[argc - 1];
  MUST(PMIx_Init(&self, NULL, 0));
  if (strcmp(mode, "fetch") == 0) exchange(0);
  if (strcmp(mode, "slow-pair") == 0 && self.rank == 1) sleep(3);
  if (strstr(mode, "pair")) exchange(1);
  if (strcmp(mode, "names") == 0) use_names();
  if (strcmp(mode, "groups") == 0) form_groups();
  if (strcmp(mode, "linger") == 0) linger();
  if (strcmp(mode, "fence") == 0) MUST(PMIx_Fence(NULL, 0, NULL, 0));
  if (strcmp(mode, "pause") == 0) sleep(1);
  if (strcmp(mode, "abort") == 0) MUST(PMIx_Abort(9, "enough", NULL, 0));
  if (strcmp(mode, "binding") == 0) show_binding();
  MUST(PMIx_Finalize(NULL, 0));
  return 0;
}
