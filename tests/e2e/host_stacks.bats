#!/usr/bin/env bats
# Stacks are whole, or marked as cut, and taking them uses none of the host's stack.
#
# Core test

load ../support/common
load ../support/scenario

@test "a stack of 1,500 frames is whole" {
	unharmed host_stacks deep ";main;.*(descend;descend;)work"
	assert_equal "$(psym export --format folded | grep ';work;' | head -n 1 | grep -o descend | wc -l)" 1501
}

@test "a stack past the limit is marked as truncated" {
	record_scenario host_stacks too_deep
	assert_share '^\[truncated\];descend;.*;work' 70 100
	assert_share 'main;.*work' 0 0
}

@test "a stack that outgrows the batch copy costs few whole stacks" {
	record_scenario host_stacks shallow_then_large
	assert_report '.complete_stacks > 0.97'
	assert_share ';main;.*large_frame;work' 30 45
}

@test "a realigned frame with alloca is walked through" {
	unharmed host_stacks realigned_frame ";main;.*realigned;work"
}

@test "a frame whose CFA is in another register is walked through" {
	needs_x86
	unharmed host_stacks unusual_cfa ";main;unusual_cfa;cfa_in_rbx;work"
}

@test "a handler that blocks every signal is sampled, with what it interrupted" {
	unharmed host_stacks work_in_handler ";main;work_in_handler;.*;busy_handler;work"
}

@test "an alternate stack with room for one signal does not overflow, however the handler is left" {
	unharmed host_stacks tight_altstack ";work" 10
}

@test "sampling goes on after a jump out of a handler" {
	unharmed host_stacks jump_keeps_mask ";work" 10
}

@test "an alternate stack too small for any signal is not used" {
	unharmed host_stacks unusable_altstack
}

@test "a coroutine on a tiny stack has whole stacks" {
	unharmed host_stacks small_fiber ";fiber_body;work"
}

@test "a thread whose stack is nearly full survives" {
	unharmed host_stacks full_thread_stack ";nearly_full;work"
}

@test "wrong CFI gives a truncated stack and no fault" {
	needs_x86
	record_scenario host_stacks wrong_cfi
	assert_share '^\[truncated\];lying_cfi$' 70 100
}

@test "generated code is crossed by its frame pointer" {
	needs_x86
	unharmed host_stacks generated_code ';main;generated_code;[^;]*;work'
}

@test "PSAMP_UNWIND=dwarf stops where there is no CFI" {
	needs_x86
	record_scenario PSAMP_UNWIND=dwarf host_stacks generated_code
	assert_share '^\[truncated\];[^;]*;work' 70 100
}

@test "PSAMP_UNWIND=fp passes no stack without frame pointers off as whole" {
	record_scenario PSAMP_UNWIND=fp host_stacks deep
	assert_share '^\[truncated\];.*work' 70 100
	assert_share '^[^[].*work' 0 0
}

@test "PSAMP_UNWIND=fp takes only libc's own start for the start of a stack" {
	needs_x86
	record_scenario PSAMP_UNWIND=fp framed calls_libc
	assert_share 'clock_gettime|memset|bzero' 60 100
	assert_share '^[a-z_]*(clock_gettime|memset|bzero)' 0 0
	record_scenario PSAMP_UNWIND=fp framed calls_leaf_in_thread
	assert_share '^[^[].*;calls_leaf;leaf' 70 100
}

@test "PSAMP_UNWIND=fp finds the caller of a leaf that has no frame" {
	needs_x86
	record_scenario PSAMP_UNWIND=fp framed calls_leaf
	assert_share '^[^[].*;main;calls_leaf;leaf' 70 100
	assert_share ';main;leaf' 0 0
}

@test "a context that blocks every signal is sampled" {
	unharmed host_stacks fiber_blocks_everything
}

@test "a wait in a handler on the alternate stack is not cut short" {
	unharmed host_stacks waits_on_altstack
}

@test "no sample is written to the host's alternate stack, which it may have freed" {
	unharmed host_stacks freed_altstack
}

@test "nested handlers run on the host's alternate stack, keep its registers and are sampled" {
	unharmed host_stacks handlers_on_altstack ";handlers_on_altstack;.*nested_handler;.*nested_handler;work" 5
}

@test "a fortified longjmp may leave the alternate stack for a lower address" {
	unharmed host_stacks fortified_jump
}

@test "a preempted green thread takes no signal stack to its next thread" {
	unharmed host_stacks fiber_changes_thread
}
