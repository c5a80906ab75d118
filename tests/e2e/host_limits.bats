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

# Since Linux 5.14, ulimit -u applies to each user namespace apart.
count_tasks_apart() {
	AS_USER+=(unshare --map-current-user)
	as_user prlimit --nproc=2 sh -c 'sleep 0 & wait' 2>/dev/null ||
		skip "needs a user namespace with its own count of tasks"
}

@test "a program may start as many threads as ulimit -u allows, and no more" {
	count_tasks_apart
	record_scenario PSAMP_EVENT=wall host_limits starts_all_threads_allowed
	for _ in {1..10}; do
		record_scenario host_limits starts_all_threads_allowed
	done
	assert_share ';work' 20 100
}

@test "the watcher makes way for the last child that ulimit -u allows" {
	count_tasks_apart
	record_scenario PSAMP_EVENT=wall host_limits starts_only_child_allowed
	assert_share ';work' 20 100
}

@test "a real-time thread waits for nothing of ordinary priority" {
	chrt --fifo 2 true 2>/dev/null || skip "needs real-time scheduling"
	KEEP_ROOT=1 record_scenario host_limits works_in_real_time
	assert_share ';works_in_real_time;work' 40 100
}
