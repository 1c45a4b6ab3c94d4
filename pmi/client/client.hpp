// A rank's side of PMI-1, which mpirun, Hydra and `srun --mpi=pmi2` all serve.
// Calls wait for their answer, and throw if the launcher refuses or has gone.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace roster::pmi {

struct Command;

class Client {
 public:
  // Values are at most this long, and hold no white space.
  static constexpr std::size_t longest_value = 640;

  // By PMI_FD or PMI_PORT. Nothing if the process was started without a launcher.
  static std::optional<Client> connect();

  int rank() const { return rank_; }
  int size() const { return size_; }
  int application_number();
  int universe_size();

  void put(std::string_view key, std::string_view value);
  // Returns when all ranks have called it; what they put before can then be got.
  void fence();
  std::optional<std::string> get(std::string_view key);

  void finalize();
  // Asks the launcher to end the job, and gives it a few seconds to end this process.
  void abort(int code) noexcept;

  bool is_launcher_gone() const;
  // The process that made PMI_FD's socket, or 0.
  pid_t launcher_process() const;

 private:
  explicit Client(Descriptor socket) : socket_(std::move(socket)) {}

  void introduce_by_id();
  void send(const Command& command);
  Command receive(std::string_view expected);
  Command ask(const Command& request, std::string_view expected);

  Descriptor socket_;
  std::string input_;
  std::string space_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace roster::pmi
