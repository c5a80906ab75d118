#!/usr/bin/env bats
# Code without searchable CFI has whole stacks or a gap, and never a caller that has returned.
#
# Core test

load ../support/common
load ../support/scenario

setup() {
	common_setup
	needs_x86
}

@test "assembly has its callers, whatever it does to the sp" {
	local mode function
	for mode in PSAMP_ENGINE=timer PSAMP_DELIVERY=signal PSAMP_DELIVERY=auto; do
		record_scenario "$mode" PSAMP_FREQ=5000 bare_code assembly
		assert_share '^_start;.*;main;assembly' 95 100 --ignore '[unattributed]'
		assert_share 'decoy;(fixed|aligned|by_|calls_)|\[gap\]' 0 0
	done
	for function in fixed_frame aligned_frame by_switch 'calls_back;work'; do
		assert_share ";main;assembly;$function" 15 35 --ignore '[unattributed]'
	done
}

@test "CFI that has no table, or lies in .debug_frame, is found without guessing" {
	local source=$ROOT/tests/workloads/names/app.c program header
	gcc -O2 -g -fno-asynchronous-unwind-tables "$source" -o debug_frame
	gcc -O2 -Wl,--no-eh-frame-hdr "$source" -o no_header
	gcc -O2 "$source" -o no_table
	header=$(objdump -h no_table | awk '$2 == ".eh_frame_hdr" { print $6 }')
	printf '\377\377' | dd of=no_table bs=1 seek=$((16#$header + 2)) conv=notrunc status=none
	for program in debug_frame no_header no_table; do
		preloaded PSAMP_UNWIND=dwarf "./$program" 200000000
		assert_share '^_start;.*;main;churn' 95 100 --ignore '[unattributed]' || fail "in $program"
		assert_report '.inferred_stacks == 0'
	done
}

@test "the report counts inferred stacks, also under a filter" {
	record_scenario bare_code assembly
	assert_report '.inferred_stacks > 0.5 and .gap_stacks == 0'
	assert_report '.inferred_stacks > 0.9 and .inferred_stacks <= 1' --focus by_switch
	assert_contains "$(psym report)" '% inferred from machine code, 0.0% with a [gap]'
}

@test "assembly that never returns has its callers" {
	unharmed bare_code endless ';main;endless;never_returns;work_and_exit;work' 70
}

@test "a handler that returns through code without CFI has what it interrupted" {
	unharmed bare_code bare_signal_return ';main;bare_signal_return;.*;handler;work' 70
}

@test "generated code without a frame pointer has its callers" {
	unharmed bare_code generated_returns ';main;generated_returns;run_generated;calls_generated;[^;]*' 70
}

@test "generated code that leaves the frame pointer alone does not hide its caller" {
	unharmed bare_code generated_keeps_fp ';run_generated;calls_with_fp;[^;]*' 70
	assert_share ';run_generated;\[' 0 0
}

@test "beyond code that cannot be followed come a gap and the callers that are certain" {
	record_scenario PSAMP_FREQ=5000 bare_code generated_jumps
	assert_share ';start_thread;reaches_by_name;calls_generated;\[gap\];[^;]*$' 35 60
	assert_share ';start_thread;reaches_by_name;dispatch;\[gap\];[^;]*$' 35 60
	assert_share '(decoy|stale_callee).*;\[(gap|unknown)' 0 0
	assert_report '.gap_stacks > 0.7'
}

@test "a fiber's first frame is the start of its stack" {
	record_scenario bare_code planted_fiber
	assert_share '^fiber_end;work_and_exit;work' 70 100
	record_scenario bare_code called_fiber
	assert_share '^call_and_trap;work_and_exit;work' 70 100
}
