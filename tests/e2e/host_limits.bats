#!/usr/bin/env bats
# The host keeps its limits to itself.
#
# Core test

load ../support/common
load ../support/scenario

@test "under a ulimit -l of 8 MB, a program locks its memory and starts small threads" {
	unharmed host_limits locks_then_starts_threads
}

@test "our memory does not count when a program with many threads locks its own" {
	unharmed host_limits starts_threads_then_locks
}

@test "mlockall still fails if the program's own memory is over the limit" {
	unharmed host_limits locks_too_much
}

@test "our timers leave most of ulimit -i to the program" {
	unharmed host_limits creates_timers
}
