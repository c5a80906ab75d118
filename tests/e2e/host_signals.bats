#!/usr/bin/env bats
# The host's signals work as they do without us, and it is sampled all the same.
#
# Core test

load ../support/common
load ../support/scenario

@test "handlers for every signal run for the host's own signals only" {
	unharmed host_signals catches_everything
}

@test "actions and the alternate stack read back as the host set them" {
	unharmed host_signals actions_read_back
}

@test "a handler's return restores the whole mask" {
	unharmed host_signals mask_after_handler
}

@test "a signal that the host ignores does not end its wait" {
	unharmed host_signals ignored_signals
}

@test "no way to block signals through libc blocks samples" {
	unharmed host_signals every_way_to_block ";work" 80
}

@test "resetting every action with the raw system call does not make a sample fatal" {
	unharmed host_signals resets_every_action
}

@test "sigwait and its kin get the host's signals and no sample" {
	unharmed host_signals sigwait_loop ";work" 20
}

@test "a process that is woken through a signalfd is sampled throughout" {
	unharmed host_signals woken_through_signalfd ";work" 60
}

@test "a full queue of signals does not turn a sample into a fatal SIGIO" {
	unharmed host_signals fills_signal_queue
}

@test "a SIGIO that a process sends still kills" {
	unharmed host_signals sigio_still_kills ";work" 25
}

@test "the host keeps SIGPROF" {
	unharmed host_signals own_profiler
}

@test "no sleep is cut short and errno is kept" {
	unharmed host_signals sleeps_are_whole ";work" 10
}

@test "no sample stays pending through exec, and sampling goes on after one that fails" {
	unharmed host_signals execs_with_all_blocked
	assert_report '.processes | length == 2'
}

@test "deleting a timer that was never created does not hit ours" {
	unharmed host_signals deletes_missing_timer
}

@test "sampling goes on when libc installs its own handler in timer_create" {
	record_scenario "LD_PRELOAD=$LIBPSAMP:$WORKLOADS/liblate_handler.so" host_tasks timer_thread
	assert_share ';notified;work' 40 100
}

@test "a program that is single-stepped makes progress, and is sampled afterwards" {
	unharmed host_signals single_steps_child ';after_steps;work' 10
}

@test "the library lets a program keep its shadow stack" {
	needs_x86
	assert_contains "$(readelf -n "$LIBPSAMP")" SHSTK
}
