#include "pm/proxy/output_relay.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/text.hpp"

namespace roster::proxy {
namespace {

constexpr std::size_t longest_held_line = 1 << 20;
constexpr double prompt_delay = 0.05;
constexpr std::size_t stdio_block = 4096;
constexpr std::size_t usual_pipe_size = 65536;
constexpr std::size_t wide_pipe_size = 1 << 20;
constexpr double bulk_pause = 50e-6;
// A user's pipes share a quota, past which new ones hold two pages.
constexpr int most_widened_pipes = 8;
constexpr std::int64_t last_bytes_per_source = 4 << 20;

// A program's own buffer, when full, cuts a line whose rest it then holds, maybe for hours. C's
// cuts at a whole block, and Python's a little short of one. A prompt may follow a long text too.
bool is_cut_by_buffer(std::string_view bytes, bool reads_input) {
  if (bytes.size() % stdio_block == 0) return true;
  const std::string_view text = trim(bytes);
  const bool may_ask = reads_input && text.find_last_of(":?>]$#") + 1 == text.size();
  return bytes.size() > stdio_block && !may_ask;
}

}  // namespace

OutputRelay::OutputRelay(Loop& loop, Uplink uplink, control::Kind kind, int window,
                         Callback on_all_closed)
    : loop_(loop),
      uplink_(uplink),
      kind_(kind),
      credit_(window),
      on_all_closed_(std::move(on_all_closed)),
      prompt_timer_(loop) {}

Descriptor OutputRelay::open(int process, bool is_alone, bool reads_input) {
  Pipe pipe = make_pipe();
  Source& source = sources_[process];
  source.pipe = Watch(loop_, std::move(pipe.reader));
  source.is_alone = is_alone;
  source.reads_input = reads_input;
  source.pipe.when_readable([this, process] { pump(process); });
  return std::move(pipe.writer);
}

void OutputRelay::add_credit(int bytes) {
  credit_ += bytes;
  while (credit_ > 0 && !starved_.empty()) {
    const int process = starved_.front();
    starved_.pop_front();
    pump(process);
  }
}

void OutputRelay::pump(int process) {
  const auto found = sources_.find(process);
  if (found == sources_.end()) return;
  if (credit_ <= 0) return starved_.push_back(process);
  const std::int64_t credit_before = credit_;
  if (!read_once(process, found->second)) return close(process);
  if (writers_are_dead_) return loop_.post([this, process] { pump(process); });
  // A stream in full flow is left to fill its pipe: being woken costs more than the copy.
  if (found->second.is_widened && credit_ != credit_before) {
    return found->second.pause->start(bulk_pause, [this, process] { pump(process); });
  }
  found->second.pipe.when_readable([this, process] { pump(process); });
}

void OutputRelay::catch_up(int process) {
  const auto found = sources_.find(process);
  if (found != sources_.end() && credit_ > 0 && !read_once(process, found->second)) close(process);
}

void OutputRelay::expect_the_end() { last_bytes_ = last_bytes_per_source * std::ssize(sources_); }

void OutputRelay::close_when_empty() {
  writers_are_dead_ = true;
  for (const auto& entry : sources_) loop_.post([this, process = entry.first] { pump(process); });
}

// False at the end of the stream.
bool OutputRelay::read_once(int process, Source& source) {
  static std::array<char, wide_pipe_size> block;
  const ssize_t result = ::read(source.pipe.get(), block.data(), block.size());
  if (result <= 0) return result < 0 && errno == EAGAIN && !writers_are_dead_;
  const auto size = static_cast<std::size_t>(result);
  if (size >= usual_pipe_size && !source.is_widened && widened_pipes_ < most_widened_pipes) {
    ::fcntl(source.pipe.get(), F_SETPIPE_SZ, wide_pipe_size);
    source.is_widened = true;
    source.pause.emplace(loop_);
    ++widened_pipes_;
  }
  last_bytes_ -= result;
  relay(process, source, {block.data(), size});
  return true;
}

void OutputRelay::relay(int process, Source& source, std::string_view bytes) {
  if (source.is_alone) return send(process, source, bytes);
  const auto* newline = static_cast<const char*>(::memrchr(bytes.data(), '\n', bytes.size()));
  if (newline == nullptr &&
      (source.line_is_begun || source.unfinished_line.size() + bytes.size() > longest_held_line)) {
    return send(process, source, bytes);
  }
  const auto whole_lines = newline ? static_cast<std::size_t>(newline + 1 - bytes.data()) : 0;
  if (whole_lines > 0) send(process, source, bytes.substr(0, whole_lines));
  source.unfinished_line += bytes.substr(whole_lines);

  if (source.unfinished_line.empty() || is_cut_by_buffer(bytes, source.reads_input)) {
    prompts_.erase(process);
    return;
  }
  prompts_.insert(process);
  if (!prompt_timer_.pending()) prompt_timer_.start(prompt_delay, [this] { show_prompts(); });
}

void OutputRelay::send(int process, Source& source, std::string_view bytes) {
  uplink_.send(kind_, process, source.unfinished_line, bytes);
  credit_ -= static_cast<std::int64_t>(source.unfinished_line.size() + bytes.size());
  source.line_is_begun = !bytes.ends_with('\n');
  source.unfinished_line = std::string();
  prompts_.erase(process);
}

void OutputRelay::show_prompts() {
  // Without credit we cannot tell whether the rest of a line is waiting in the pipe.
  if (credit_ <= 0) return prompt_timer_.start(prompt_delay, [this] { show_prompts(); });
  for (const int process : std::exchange(prompts_, {})) send(process, sources_.at(process), {});
}

void OutputRelay::close(int process) {
  Source& source = sources_.at(process);
  if (!source.unfinished_line.empty()) send(process, source, {});
  uplink_.link.send_unhurried({kind_, uplink_.proxy, process});  // its exit is likely to follow
  if (source.is_widened) --widened_pipes_;
  sources_.erase(process);
  if (sources_.empty()) on_all_closed_();
}

}  // namespace roster::proxy
