#!/usr/bin/env bats
# A host that gives up rights is not harmed, and records wherever that can be done.
#
# Core test

load ../support/common
load ../support/scenario

@test "a process that drops root goes on recording, and so do its children" {
	needs_root
	KEEP_ROOT=1 unharmed host_rights becomes_nobody ";work" 70
	assert_report '.lost == 0 and (.processes | length == 2)'
}

@test "a process that drops root records into a folder that it can no longer reach" {
	needs_root
	mkdir -m 700 private
	KEEP_ROOT=1 record_scenario PSAMP_DIR=private/data host_rights borrows_nobody
	assert_report '.lost == 0 and .seconds > 0.55' private/data
	assert_share ';work' 70 100 private/data
}

@test "a process in an empty chroot keeps its samples and names" {
	needs_root
	KEEP_ROOT=1 unharmed host_rights enters_empty_root ";main;.*work" 70
	assert_report '.lost == 0'
}

@test "a process that may neither open nor grow files loses nothing" {
	unharmed host_rights forbids_files ";work" 70
	assert_report '.lost == 0'
}

@test "a single-threaded process stays so" {
	unharmed host_rights stays_single_threaded
}

@test "a filter that kills for perf_event_open leaves the timer" {
	unharmed host_rights kills_for_perf ";work" 70
}

@test "a filter that traps on opening files loses nothing" {
	unharmed host_rights traps_on_opening ";work" 70
	assert_report '.lost == 0'
}

@test "a filter that allows only a few calls is obeyed" {
	unharmed host_rights allows_few_calls ";work" 70
}

@test "a filter that refuses the clocks that count ticks costs no stacks" {
	unharmed host_rights allows_one_cpu_clock ";work" 70
}

@test "sampling stops before a filter that forbids returning from a handler" {
	unharmed host_rights allows_no_signals
	assert_contains "$(psym report)" sandbox
}

@test "strict seccomp mode is survived" {
	unharmed host_rights strict_mode
}

@test "the recorder stays off in a program whose filter would kill it" {
	unharmed host_rights execs_under_filter
}

@test "a filter that we did not see being installed is not tried with perf_event_open" {
	unharmed host_rights filters_past_the_hooks ";work" 70
}

@test "a filter that forbids getrusage after a child has ended leaves the log readable" {
	as_user sh -c "/bin/true; LD_PRELOAD=$LIBPSAMP exec $WORKLOADS/host_rights allows_few_calls"
	assert_share ';work' 70 100
}
