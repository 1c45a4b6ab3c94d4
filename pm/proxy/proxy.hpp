// The proxy: one per host. It talks to its parent on standard input and output, runs the host's
// ranks, and is the parent of other proxies in a large job.
#pragma once

namespace roster::proxy {

// Returns the exit status. A failure is told on standard error, which the parent keeps.
int run();

}  // namespace roster::proxy
