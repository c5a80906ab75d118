#!/usr/bin/env bats
# Programs in gVisor, which has no perf events, and whose timers' signals interrupt system calls.
# Debian 12's runsc uses ptrace. Debian 13's uses systrap, which rewrites the calls in libc.
#
# Needs: other-debian debian:bookworm-amd64/runsc debian:trixie-amd64/runsc python3 musl-tools
# Needs: debian:trixie-amd64/libc6

load ../support/common
load ../support/scenario

DEBIAN=$ROOT/.cache/debian

setup() {
	needs_x86
	needs_root
	[[ -f $DEBIAN/bookworm-amd64/installed && -f $DEBIAN/trixie-amd64/installed ]] ||
		skip "needs tools/dev/setup tests/e2e/gvisor.bats"
	common_setup
}

# in_gvisor SUITE CMD...: records CMD without privileges into a new ./psamp.data, and prints its
# output. The sandbox's files end with it, so they leave as an archive.
in_gvisor() {
	rm -rf psamp.data
	# shellcheck disable=SC2016 # the inner shell expands
	timeout -s KILL 80 "$DEBIAN/$1-amd64/usr/bin/runsc" "--root=$WORK/runsc" --network=none \
		--ignore-cgroups "do" --quiet "--cwd=$WORK" sh -c '"$@" >output 2>&1; tar -c output psamp.data' sh \
		"${AS_USER[@]}" "LD_PRELOAD=$LIBPSAMP" "${@:2}" </dev/null 3>&- | tar -x
	cat output
}

# comes_through SUITE CMD...: it says only "ok", and its timer ran to the end.
comes_through() {
	assert_equal "$(in_gvisor "$@")" ok || fail "in $*" || return
	assert_share 'timer off' 0 0
	assert_share '^[^[]|late signal' 20 100
	assert_share '\[unknown\]' 0 0
}

# on_both SCENARIO: signals have landed in its calls, and it has not noticed.
on_both() {
	for suite in bookworm trixie; do
		comes_through $suite "$WORKLOADS/interruptions" "$1"
		assert_share 'late signal' 5 100
	done
}

@test "bursts of work have whole stacks and the right shares" {
	local parts='^_start;.*;main;bursts;(half|three_tenths|fifth)'
	for run in bookworm:997 trixie:99; do
		comes_through "${run%:*}" "PSAMP_FREQ=${run#*:}" "$WORKLOADS/interruptions" bursts 8000
		assert_report '.seconds >= 8 and .seconds < 8.8 and .complete_stacks > 0.98'
		assert_share "$parts" 65 100
		assert_split "$(stack_share "$parts")" 13
	done
}

@test "no kind of wait fails, ends early or is charged CPU time" {
	on_both waits
	assert_share 'wait_ms;.*(sleep|poll|select|epoll_p?wait)$' 0 5
	on_both waits_in_thread
}

@test "no wait or transfer is cut short with glibc 2.41 or musl, which make their calls in a shared stub" {
	local libraries=$DEBIAN/trixie-amd64/usr/lib/x86_64-linux-gnu scenario
	mkdir newer
	cp "$libraries"/{ld-linux-x86-64.so.2,libc.so.6} newer
	musl-gcc -D_GNU_SOURCE -O2 "$ROOT/tests/workloads/interruptions.c" -o on_musl
	for scenario in waits waits_in_thread transfers; do
		comes_through trixie newer/ld-linux-x86-64.so.2 --library-path newer \
			"$WORKLOADS/interruptions" $scenario
		comes_through trixie ./on_musl $scenario
	done
}

@test "blocking writes, sends and receives move all their bytes" {
	on_both transfers
}

@test "the program's own signals still interrupt its calls" {
	on_both own_signals
	on_both stuck_calls
	for suite in bookworm trixie; do
		assert_equal "$(in_gvisor $suite "$WORKLOADS/interruptions" simultaneous_signals)" ok
	done
}

@test "a thread can be cancelled in a write that was continued" {
	on_both cancelled_writes
}

@test "a call that cannot be restarted turns the timer off, and the report says so" {
	assert_equal "$(in_gvisor trixie "$WORKLOADS/interruptions" unknown_calls 3000)" ok
	assert_report '.seconds >= 3 and .seconds < 3.5'
	assert_share 'timer off' 60 100
	assert_equal "$(psym report | grep -c PSAMP_ENGINE=timer)" 1
	assert_contains "$(psym report)" "may have interrupted"
	in_gvisor trixie PSAMP_ENGINE=timer "$WORKLOADS/interruptions" unknown_calls
	assert_share 'timer off' 0 0
	assert_contains "$(psym report)" "may have interrupted"
}

@test "a program that forbids files to grow is not killed when its log is trimmed" {
	# shellcheck disable=SC2016 # the inner shell expands
	assert_equal "$(in_gvisor trixie bash -c 'bash -c "ulimit -f 1"; echo $?')" 0
}

@test "Python has its own frames" {
	cat >naps.py <<-'EOF'
		import random, time
		def compute():
		    return sum(i * i for i in range(random.randrange(100000, 400000)))
		while time.process_time() < 1.5:
		    compute()
		    time.sleep(0.003)
		print("ok")
	EOF
	comes_through trixie /usr/bin/python3 naps.py
	assert_share ';py::compute' 45 100
}

@test "doctor does not take the resolution of gVisor's clock for a rate of samples" {
	run -0 in_gvisor bookworm psym doctor --json
	assert_equal "$(jq -r '.checks[] | select(.name == "CPU timers").message' <<<"$output")" allowed
}
