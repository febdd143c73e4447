#pragma once

namespace ft::bench {

/// From now on SIGINT and SIGTERM only leave a mark, so that a run can stop its server and remove its files.
void defer_interrupts();

/// Throws `Fault` if one has come. Every wait calls this at least once a second.
void stop_if_interrupted();

}  // namespace ft::bench
