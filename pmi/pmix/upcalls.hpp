// The functions through which libpmix asks for what one host cannot do alone.
#pragma once

#include "pmi/pmix/library.hpp"
#include "pmi/pmix/link.hpp"
#include "pmi/pmix/namespaces.hpp"

namespace roster::pmi {

// libpmix passes no context to these, so there is one set per process.
pmix_server_module_t make_upcalls(Link& link, const Namespaces& namespaces);

}  // namespace roster::pmi
