#!/usr/bin/env bats
# Every thread and child is followed, however it starts and ends.
#
# Core test

load ../support/common
load ../support/scenario

@test "a C11 thread is sampled and keeps its result" {
	unharmed host_tasks c11_thread ";returns_seven;work"
}

@test "the thread that libc starts for a timer is sampled" {
	unharmed host_tasks timer_thread ";notified;work"
}

@test "the thread that libc starts for finished I/O is sampled" {
	unharmed host_tasks aio_thread ";notified;work"
}

@test "threads shorter than a tick are seen" {
	unharmed host_tasks brief_threads ";brief;work" 3
}

@test "what a pool's threads use before their first event and after their last sample has a cause" {
	local launcher
	for launcher in env deny_perf; do
		LAUNCHER=$launcher record_scenario host_tasks thread_pool
		assert_report '.coverage.causes | map({(.cause): .seconds}) | add
			| .unknown < (.["thread-start"] + .["thread-end"]) / 2'
	done
}

@test "a thread's destructors are sampled" {
	unharmed host_tasks key_destructor ";destructor;work"
}

@test "threads can be cancelled at any instruction" {
	unharmed host_tasks cancellation ";work" 20
}

@test "no descriptor of ours appears, even for a moment" {
	unharmed host_tasks descriptors_unseen ";work" 10
}

@test "a process without a free descriptor loses nothing" {
	record_scenario host_tasks no_descriptors_left
	assert_report '.lost == 0 and .complete_stacks > 0.99'
	assert_share ';work' 85 100
}

@test "children of fork, _Fork, clone and the raw system call are recorded" {
	unharmed host_tasks every_fork ";work" 60
	assert_report '.processes | length == 5'
}

@test "a vfork child's signal changes do not reach its parent" {
	unharmed host_tasks vfork_child_changes_signals
}

@test "a child spawned in another folder joins the recording" {
	unharmed host_tasks spawn_elsewhere
	assert_report '.processes | length == 2'
}

@test "a thread that outlives main is sampled" {
	unharmed host_tasks main_exits_first ";outlive_main;work"
}

@test "exit handlers are sampled" {
	unharmed host_tasks work_at_exit ";at_exit;work"
}

@test "quick_exit keeps the samples" {
	unharmed host_tasks ends_quickly
}

@test "a process may exit while its threads are being sampled" {
	unharmed host_tasks exits_while_threads_run
}

@test "the parent that daemon ends is not taken for killed" {
	unharmed host_tasks becomes_daemon
	run psym report
	[[ $output == *"2 processes,"* ]]
}

@test "a program may overwrite its environment with a title" {
	unharmed host_tasks sets_title
}

@test "stacks are whole again once a process has room for another thread" {
	unharmed host_tasks at_thread_limit
}

@test "each timer's clock names its thread, as CRIU needs" {
	[[ -e /proc/self/timers ]] || does_not_apply "this kernel cannot checkpoint"
	record_scenario PSAMP_ENGINE=timer host_tasks timers_name_their_threads
}
