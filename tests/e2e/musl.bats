#!/usr/bin/env bats
# The same libpsamp.so records programs that are built for musl.
#
# Needs: musl-tools

load ../support/common
load ../support/scenario

WORKLOADS=$BATS_RUN_TMPDIR/musl

# As on Alpine: with the kernel's headers, and with a table for .eh_frame.
musl_cc() {
	musl-gcc -D_GNU_SOURCE -O2 -g -fomit-frame-pointer -Wl,--eh-frame-hdr -I"$ROOT/preload" \
		-idirafter /usr/include -idirafter "/usr/include/$(gcc -dumpmachine)" "$@"
}

setup_file() {
	local name
	mkdir -m 755 "$WORKLOADS"
	for name in libc_habits known_costs host_{tasks,signals,plugins} waits; do
		musl_cc -w "$ROOT/tests/workloads/$name.c" -o "$WORKLOADS/$name"
	done
	for name in libred libtan; do
		musl_cc -shared -fPIC "$ROOT/tests/workloads/$name.c" -o "$WORKLOADS/$name.so"
	done
}

# on_both_engines PROGRAM SCENARIO REGEX PERCENT: like unharmed, but quicker.
on_both_engines() {
	local LAUNCHER
	for LAUNCHER in env deny_perf; do
		record_scenario PSAMP_FREQ=4000 "$1" "$2"
		assert_share "^[^[].*($3)(;|\$)" "$4" 100 || fail "under $LAUNCHER"
	done
}

@test "system time goes to the stack and the call that caused it, on both engines" {
	for launcher in env deny_perf; do
		as_user cpu_time usage.json "$launcher" env "LD_PRELOAD=$LIBPSAMP" \
			"$WORKLOADS/known_costs" in_the_kernel
		assert_near "$(report_field .seconds)" "$(jq .seconds usage.json)" 5
		assert_share ';main;.*reads;read;\[system\];\[syscall read\]$' 17 28
		assert_share ';main;.*raw_calls;.*\[system\];\[syscall getrandom\]$' 17 28
		assert_share ';main;.*work' 20 30
		assert_report '.complete_stacks > 0.98'
	done
}

@test "stacks lead out of musl's own code, which has no unwind tables" {
	needs_x86
	on_both_engines libc_habits formats ';main;formats' 50
	assert_share ';main;formats|^\[unattributed' 98 100
}

@test "a function of musl that calls back is not taken for the start of the stack" {
	needs_x86
	on_both_engines libc_habits is_called_back ';sorts;.*compare' 80
	assert_equal "$(psym export --format folded | grep compare | grep -v 'sorts;\|^\[')" ""
}

@test "threads are sampled, however they start and end" {
	on_both_engines host_tasks c11_thread ';returns_seven;work' 40
	on_both_engines host_tasks aio_thread ';notified;work' 40
	on_both_engines host_tasks main_exits_first ';outlive_main;work' 40
	on_both_engines host_tasks cancellation ';work' 20
}

@test "children of fork, _Fork, clone and the raw system call are recorded" {
	on_both_engines host_tasks every_fork ';work' 60
	assert_report '.processes | length == 5'
}

@test "a plugin that is loaded late is named" {
	cp "$WORKLOADS"/lib{red,tan}.so .
	on_both_engines host_plugins loaded_then_left ';main;.*in_red' 40
}

@test "a timer's function runs once for each expiry, and its time is counted once" {
	on_both_engines libc_habits counts_expiries ';notified;work' 50
	assert_near "$(report_field .seconds)" 0.33 10
	assert_share unattributed 0 30
}

@test "a mask that is filled by hand does not block samples" {
	on_both_engines libc_habits fills_mask_by_hand ';work' 80
}

@test "sampling goes on after musl has cancelled a thread of its own" {
	on_both_engines libc_habits cancels_io ';work' 80
}

@test "threads with stacks of 2 KB are sampled" {
	on_both_engines libc_habits smallest_stacks ';fills_stack;work' 20
}

@test "threads are sampled while musl makes each of them change its group" {
	on_both_engines libc_habits sets_ids ';works_meanwhile;work' 50
}

@test "destructors and quick_exit keep their samples" {
	on_both_engines libc_habits ends_late 'in_destructor;work' 80
	on_both_engines host_tasks ends_quickly ';work' 40
	assert_report '.processes[0].state == "exited"'
}

@test "the host's signals are its own, and none of ours stays pending through exec" {
	on_both_engines host_signals catches_everything ';work' 40
	on_both_engines host_signals resets_every_action ';work' 40
	on_both_engines host_signals execs_with_all_blocked ';work' 40
}

@test "sleeps, lock waits, reads and computing are each reported within 5%" {
	needs_x86
	as_user "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=wall "$WORKLOADS/waits" >times.json
	for name in take_nap compute take_lock read_pipe; do
		assert_near "$(report_field ".functions[] | select(.name == \"$name\").total_seconds")" \
			"$(jq ".$name" times.json)" 5 || fail "for $name in: $(psym export --format folded)"
	done
	assert_share 'main;timed;take_lock;.*;\[waiting\];\[syscall futex\]$' 3 100
}

@test "every way to allocate and free is counted once" {
	record_scenario PSAMP_EVENT=alloc PSAMP_PERIOD=1 libc_habits allocates
	assert_report '[.functions[] | select(.name | startswith("by_")) | .self_bytes] ==
		[range(7) | 4096]'
	assert_report 'all(.functions[]; .name | startswith("by_") | not)' -e alloc-live
}

@test "a glibc child that is given main's third argument joins the run" {
	musl_cc -x c -o parent - <<-'EOF'
		#include <unistd.h>
		int main(int argc, char **argv, char **envp) {
			return chdir("/") || execve(argv[1], argv + 1, envp);
		}
	EOF
	preloaded ./parent "$STAGE/workloads/errand" 100
	assert_report '[.processes[].comm] == ["parent", "errand"]'
	assert_share ';main;serve_customer' 70 100
}

@test "psym record takes a musl program without a word, also through its loader" {
	run -0 psym record -q "$WORKLOADS/libc_habits" fills_mask_by_hand
	assert_equal "$output" ok
	run -0 psym record -q "/lib/ld-musl-$(uname -m).so.1" "$WORKLOADS/libc_habits" fills_mask_by_hand
	assert_equal "$output" ok
	assert_share '^[^[].*;main;fills_mask_by_hand;work' 80 100
}

@test "CPython's thread states are found under musl's keys, as under glibc's" {
	local program scenario
	musl_cc "$ROOT"/{tests/workloads/python_keys,preload/capture/runtimes/cpython_{thread,layout}}.c \
		-o python_keys
	for program in ./python_keys "$STAGE/workloads/python_keys"; do
		for scenario in first_key late_key holding_mutexes; do
			assert_equal "$program $scenario: $("$program" $scenario)" "$program $scenario: ok"
		done
	done
}

@test "the exit status is recorded" {
	musl_cc "$ROOT/tests/workloads/ends.c" -o ends
	for how in return exit _exit; do
		run -7 preloaded ./ends 0 $how 7
		assert_report '.processes[0].exit_status == 7'
	done
}
