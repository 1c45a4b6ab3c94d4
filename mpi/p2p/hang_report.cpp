#include "mpi/p2p/hang_report.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/place_variables.hpp"
#include "base/text.hpp"
#include "mpi/runtime/call.hpp"

namespace roster::mpi {
namespace {

WaitBoard* wait_board = nullptr;
int board_entry = 0;

int number_or_minus_one(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? -1 : to_number<int>(text).value_or(-1);
}

}  // namespace

void open_wait_board() {
  const int file = number_or_minus_one(wait_board_variable);
  board_entry = number_or_minus_one(place_variable::local_rank);
  if (file < 0 || board_entry < 0) return;
  try {
    wait_board = new WaitBoard(file);
  } catch (const Error&) {
    return;  // a wrapper has closed the descriptor; the job runs as well without
  }
  ::close(file);
  if (board_entry >= wait_board->size()) delete std::exchange(wait_board, nullptr);
}

void post_state(WaitRecord::State state, const Awaited& awaited) {
  if (wait_board == nullptr) return;
  using enum WaitRecord::Direction;
  const auto direction = awaited.kind == Awaited::Kind::nobody ? none
                         : awaited.kind == Awaited::Kind::send ? to
                                                               : from;
  WaitRecord record{state, direction, awaited.peer, awaited.tag};
  std::string_view(current_call).copy(record.call.data(), record.call.size() - 1);
  wait_board->post(board_entry, record);
}

}  // namespace roster::mpi
