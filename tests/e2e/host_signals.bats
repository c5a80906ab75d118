#!/usr/bin/env bats
# The host's signals work as they do without us, and it is sampled all the same.

load ../support/common
load ../support/scenario

@test "the host's SIGURG handler runs for its own signals only" {
	unharmed host_signals own_handler
}

@test "actions and the alternate stack read back as the host set them" {
	unharmed host_signals actions_read_back
}

@test "a blocked SIGURG stays pending until the host unblocks it" {
	unharmed host_signals blocked_until_unblocked
}

@test "sigsetmask, sighold and the raw system call do not block samples" {
	unharmed host_signals old_ways_to_block
}

@test "sigwait and its kin get the host's signals and no sample" {
	unharmed host_signals sigwait_loop ";work" 20
}

@test "a signalfd gets the host's SIGURG and no sample" {
	unharmed host_signals signalfd_gets_urgent
}

@test "sigsuspend, ppoll, pselect and epoll_pwait let SIGURG in" {
	unharmed host_signals temporary_masks ";work" 20
}

@test "a sample swallows no SIGURG that the host sends to a thread" {
	unharmed host_signals none_swallowed ";work" 1
}

@test "the host keeps SIGPROF" {
	unharmed host_signals own_profiler
}

@test "no sleep is cut short and errno is kept" {
	unharmed host_signals sleeps_are_whole ";work" 10
}

@test "a blocked and ignored SIGURG stays so through exec, also one that fails" {
	unharmed host_signals state_survives_exec
	assert_report '.processes | length == 2'
}

@test "deleting a timer that was never created does not hit ours" {
	unharmed host_signals deletes_missing_timer
}

@test "a handler that blocks SIGURG holds the host's back" {
	unharmed host_signals handler_holds_urgent
}

@test "sampling goes on once the host has read its SIGURG from a signalfd" {
	unharmed host_signals woken_through_signalfd
}

@test "sigpause lets SIGURG in" {
	unharmed host_signals pauses_for_urgent
}
