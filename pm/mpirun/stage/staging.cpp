#include "pm/mpirun/stage/staging.hpp"

#include "pm/mpirun/working_directory.hpp"

namespace roster::mpirun {

Staging::Staging(Loop& loop, const CommandLine& line, ProxySet& proxy_set, Log& log) {
  if (!line.staged) return;
  const stage::Path home = in_.emplace(loop, line, proxy_set, log).offer().home;
  std::error_code missing;
  out_.emplace(loop, proxy_set, log,
               is_directory(home, missing) ? home : stage::Path(working_directory(line)));
}

void Staging::send(std::span<const int> proxies, std::function<void(StageIn::Refusals)> done) {
  if (!in_) return done({});
  in_->send(proxies, true,
            [this, hosts = std::vector(proxies.begin(), proxies.end()),
             done = std::move(done)](StageIn::Refusals refusals) {
              for (const int proxy : hosts) {
                const stage::Relocation* moved = in_->relocation_of(proxy);
                if (moved != nullptr && refusals.empty()) out_->expect(proxy, moved->folder);
              }
              done(std::move(refusals));
            });
}

void Staging::receive(const control::Frame& frame) {
  if (out_) out_->receive(frame);
  if (in_) in_->receive(frame);
}

void Staging::stop_sending() {
  if (in_) in_->stop();
}

void Staging::interrupt() {
  if (out_) out_->interrupt();
}

}  // namespace roster::mpirun
