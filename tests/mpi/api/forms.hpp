// Lets one case cover a collective's six entry points, several team sizes and two data layouts.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "tests/mpi/suite.hpp"

namespace suite {

enum class Form { blocking, nonblocking, persistent };
inline Form form = Form::blocking;
inline bool large_counts = false;

// Waits for a request, after starting it if it is persistent.
void complete(MPI_Request& request);

#define IN_FORM(Name, Nonblocking, suffix, ...)                                                    \
  [&] {                                                                                            \
    MPI_Request request = MPI_REQUEST_NULL;                                                        \
    if (form == Form::blocking) MPI_##Name##suffix(__VA_ARGS__);                                   \
    if (form == Form::nonblocking) MPI_##Nonblocking##suffix(__VA_ARGS__, &request);               \
    if (form == Form::persistent) MPI_##Name##_init##suffix(__VA_ARGS__, MPI_INFO_NULL, &request); \
    complete(request);                                                                             \
  }()

#define CALL(Name, Nonblocking, ...)                          \
  (large_counts ? IN_FORM(Name, Nonblocking, _c, __VA_ARGS__) \
                : IN_FORM(Name, Nonblocking, , __VA_ARGS__))

// An array that passes for either width.
struct Counts {
  std::vector<int> narrow;
  std::vector<MPI_Count> wide;

  void push_back(int value) {
    narrow.push_back(value);
    wide.push_back(value);
  }
  int operator[](int at) const { return narrow[at]; }
  operator const int*() const { return narrow.data(); }
  operator const MPI_Count*() const { return wide.data(); }
};

// Integers in memory, next to each other or with gaps that nothing may touch.
class Integers {
 public:
  static constexpr int untouched = -7;

  Integers(int count, bool spaced) : step_(spaced ? 2 : 1), memory_(count * step_ + 1, untouched) {}

  int* at(int position = 0) { return &memory_[position * step_]; }
  MPI_Datatype type() const;
  int extent() const { return step_ * static_cast<int>(sizeof(int)); }

  // The values that one rank has for another, placed from `position` on.
  Integers& fill(int position, int count, int from, int to = 0);
  bool operator==(const Integers&) const = default;

 private:
  int step_;
  std::vector<int> memory_;
};

inline int value_of(int from, int to, int index) { return from * 1009 + to * 31 + index % 8191; }

struct Trial {
  int count;
  int root;
  bool in_place;
  bool spaced_send;
  bool spaced_receive;
};

// Runs `body` with `comm`, `rank` and `size` set to those of `team`, which is then freed.
void within(MPI_Comm team, const std::function<void()>& body);

// Seeded choices of everything above, the same on all ranks, with counts around each limit.
void for_each_trial(const std::function<void(const Trial&)>& body);

// The first third of the ranks, against the others.
MPI_Comm make_intercommunicator();

// How `call` fails when errors are returned.
int error_of(const std::function<int()>& call);

}  // namespace suite
