// Which receive gets which message.
#include <algorithm>
#include <random>

#include "tests/mpi/suite.hpp"

using namespace suite;

namespace {

constexpr int senders = 2;
constexpr int marker_tag = 1'000'000;

struct Letter {
  int source;
  int tag;
  int number;

  bool fits(int wanted_source, int wanted_tag) const {
    return (wanted_source == source || wanted_source == MPI_ANY_SOURCE) &&
           (wanted_tag == tag || wanted_tag == MPI_ANY_TAG);
  }
};

// The senders take turns, so that the order of arrival is known: the order of the list.
std::vector<Letter> random_letters(std::mt19937& random, int count) {
  std::vector<Letter> letters(count);
  for (int i = 0; i < count; ++i) letters[i] = {1 + i * senders / count, int(random() % 60), i};
  return letters;
}

void send_in_order(const std::vector<Letter>& letters, MPI_Comm side,
                   std::vector<MPI_Request>& requests) {
  for (int sender = 1; sender <= senders; ++sender) {
    for (const Letter& letter : letters) {
      if (letter.source != sender || rank != sender) continue;
      MPI_Isend(&letter.number, 1, MPI_INT, 0, letter.tag, comm, &requests.emplace_back());
    }
    // Every transport keeps a pair's order across communicators, so the letters come before this.
    if (rank == sender) MPI_Ssend(nullptr, 0, MPI_INT, 0, marker_tag, side);
    if (rank == 0) MPI_Recv(nullptr, 0, MPI_INT, sender, marker_tag, side, MPI_STATUS_IGNORE);
    MPI_Barrier(side);
  }
}

std::pair<int, int> random_pattern(std::mt19937& random, const Letter& letter) {
  const unsigned wildcards = random();
  return {wildcards % 4 == 0 ? MPI_ANY_SOURCE : letter.source,
          wildcards / 4 % 4 == 0 ? MPI_ANY_TAG : letter.tag};
}

void wait_for_all(std::vector<MPI_Request>& requests) {
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace

CONFORMANCE_CASE(early_arrivals_match_as_a_plain_list_would) {
  std::mt19937 random(1);
  const std::vector<Letter> letters = random_letters(random, 1500);
  std::vector<MPI_Request> requests;
  MPI_Comm side;
  MPI_Comm_dup(comm, &side);
  send_in_order(letters, side, requests);
  for (auto left = letters; rank == 0 && !left.empty();) {
    const auto wanted = random_pattern(random, left[random() % left.size()]);
    const auto first = std::ranges::find_if(
        left, [&](const Letter& letter) { return letter.fits(wanted.first, wanted.second); });
    int number = -1;
    MPI_Status status;
    MPI_Recv(&number, 1, MPI_INT, wanted.first, wanted.second, comm, &status);
    EXPECT(number == first->number && status.MPI_SOURCE == first->source);
    left.erase(first);
  }
  wait_for_all(requests);
  MPI_Comm_free(&side);
}

CONFORMANCE_CASE(posted_receives_match_as_a_plain_list_would) {
  std::mt19937 random(2);
  const std::vector<Letter> letters = random_letters(random, 1000);
  // Those at the end take whatever the random ones leave.
  std::vector<std::pair<int, int>> patterns(2 * letters.size(), {MPI_ANY_SOURCE, MPI_ANY_TAG});
  for (std::size_t i = 0; i < letters.size(); ++i) {
    patterns[i] = random_pattern(random, letters[random() % letters.size()]);
  }
  std::vector<int> expected(patterns.size(), -1);
  for (const Letter& letter : letters) {
    std::size_t i = 0;
    while (expected[i] >= 0 || !letter.fits(patterns[i].first, patterns[i].second)) ++i;
    expected[i] = letter.number;
  }

  std::vector<int> got(patterns.size(), -1);
  std::vector<MPI_Request> requests;
  for (std::size_t i = 0; rank == 0 && i < patterns.size(); ++i) {
    MPI_Irecv(&got[i], 1, MPI_INT, patterns[i].first, patterns[i].second, comm,
              &requests.emplace_back());
  }
  MPI_Comm side;
  MPI_Comm_dup(comm, &side);
  MPI_Barrier(side);
  send_in_order(letters, side, requests);
  for (std::size_t i = 0; rank == 0 && i < patterns.size(); ++i) {
    if (expected[i] < 0) MPI_Cancel(&requests[i]);
  }
  wait_for_all(requests);
  EXPECT(rank > 0 || got == expected);
  MPI_Comm_free(&side);
}

CONFORMANCE_CASE(messages_of_mixed_sizes_keep_their_order) {
  std::mt19937 random(3);
  std::vector<int> lengths(300);
  for (int& length : lengths) length = static_cast<int>(random() % (2U << random() % 18));
  std::vector<Bytes> sent;
  std::vector<MPI_Request> requests;
  for (const int length : lengths) {
    sent.push_back(pattern(length, static_cast<int>(sent.size())));
    MPI_Isend(sent.back().data(), length, MPI_BYTE, next_rank(), 0, comm, &requests.emplace_back());
  }
  for (const Bytes& expected : sent) {
    MPI_Status status;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
    Bytes got(count_of(status));
    MPI_Recv(got.data(), count_of(status), MPI_BYTE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    EXPECT(got == expected);
  }
  wait_for_all(requests);
}

CONFORMANCE_CASE(a_matched_probe_takes_its_message_out_of_reach) {
  for (const int length : {8, 50'000, 300'000}) {
    const Bytes sent[] = {pattern(length, 0), pattern(length, 1), pattern(length, 2)};
    std::vector<MPI_Request> requests;
    for (const Bytes& bytes : sent) {
      MPI_Isend(bytes.data(), length, MPI_BYTE, next_rank(), 0, comm, &requests.emplace_back());
    }
    MPI_Message messages[2];
    MPI_Status status;
    MPI_Mprobe(previous_rank(), MPI_ANY_TAG, comm, &messages[0], &status);
    for (int found = 0; !found;)
      MPI_Improbe(MPI_ANY_SOURCE, 0, comm, &found, &messages[1], &status);
    EXPECT(count_of(status) == length && status.MPI_SOURCE == previous_rank());

    Bytes got[] = {Bytes(length), Bytes(length), Bytes(length)};
    MPI_Recv(got[2].data(), length, MPI_BYTE, previous_rank(), 0, comm, &status);
    MPI_Imrecv(got[1].data(), length, MPI_BYTE, &messages[1], &requests.emplace_back());
    MPI_Mrecv(got[0].data(), length, MPI_BYTE, &messages[0], &status);
    wait_for_all(requests);
    EXPECT(std::ranges::equal(got, sent) && messages[0] == MPI_MESSAGE_NULL);
  }
}

CONFORMANCE_CASE(a_send_is_cancelled_unless_it_was_received) {
  for (const int distance : {0, 1}) {
    const int source = (rank + size - distance) % size;
    for (const int length : {0, 100, 300'000}) {
      const Bytes sent[] = {pattern(length, 0), pattern(length, 1)};
      MPI_Request requests[2];
      for (const int i : {0, 1}) {
        MPI_Isend(sent[i].data(), length, MPI_BYTE, (rank + distance) % size, 0, comm,
                  &requests[i]);
      }
      Bytes got(length);
      MPI_Recv(got.data(), length, MPI_BYTE, source, 0, comm, MPI_STATUS_IGNORE);
      MPI_Barrier(comm);
      for (MPI_Request& request : requests) MPI_Cancel(&request);
      MPI_Status statuses[2];
      MPI_Waitall(2, requests, statuses);
      EXPECT(got == sent[0] && !was_cancelled(statuses[0]));

      // A message whose data was still on its way may have to be received after all.
      int cancelled[] = {was_cancelled(statuses[1]), 0};
      MPI_Sendrecv(&cancelled[0], 1, MPI_INT, (rank + distance) % size, 1, &cancelled[1], 1,
                   MPI_INT, source, 1, comm, MPI_STATUS_IGNORE);
      EXPECT(cancelled[0] || length == 100);
      int found = 0;
      MPI_Iprobe(source, 0, comm, &found, MPI_STATUS_IGNORE);
      EXPECT(found != cancelled[1]);
      if (found) MPI_Recv(got.data(), length, MPI_BYTE, source, 0, comm, MPI_STATUS_IGNORE);
      MPI_Barrier(comm);
    }
  }
}
