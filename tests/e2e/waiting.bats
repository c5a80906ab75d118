#!/usr/bin/env bats
# PSAMP_EVENT=wall. The workloads time themselves, so a busy machine moves both sides alike.
#
# Needs: bubblewrap clang go redis-server

load ../support/common
load ../support/image

setup() {
	common_setup
	WALL=("${AS_USER[@]}" "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=wall)
}

# seconds_in FUNCTION [ARG]...
seconds_in() {
	report_field "[.functions[] | select(.name == \"$1\") | .total_seconds] | add" "${@:2}"
}

# The distinct stacks that sleep, from main on.
sleeping_stacks() {
	"$PSYM" export --format folded |
		sed -n 's/.*;main;/main;/; s/;block;/;/; s/;\[waiting\];\[syscall [a-z_]*sleep\] .*//p' |
		sort -u
}

assert_times_are_right() {
	local name
	for name in take_nap compute take_lock read_pipe; do
		assert_near "$(seconds_in "$name" "$@")" "$(jq ".$name" times.json)" 5 ||
			fail "for $name in: $("$PSYM" export --format folded "$@")"
	done
	assert_near "$(report_field .seconds "$@")" "$(jq '.main + .hold' times.json)" 3
}

@test "sleeps, lock waits, reads and computing are each reported within 5%" {
	"${WALL[@]}" "$WORKLOADS/waits" >times.json
	assert_times_are_right
	assert_share 'main;timed;take_lock;.*;\[waiting\];\[syscall futex\]$' 3 100
	assert_share 'take_lock;.*\[syscall (read|clock_nanosleep)' 0 0
	assert_near "$(report_field '.threads[] | select(.name == "holder") | .seconds')" \
		"$(jq .hold times.json)" 3
	assert_near "$(report_field '.user_seconds + .system_seconds')" "$(jq .cpu times.json)" 5
	assert_near "$(report_field '.syscalls[] | select(.name == "read") | .off_cpu_seconds')" \
		"$(jq .read_pipe times.json)" 10
	assert_report 'any(.syscalls[] | select(.name == "read") | .stacks[].frames[]; . == "read_pipe")' \
		--syscalls
}

@test "so they are with perf events refused, and beside CPU time" {
	as_user deny_perf env "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=cpu,wall "$WORKLOADS/waits" >times.json
	assert_report '.processes[0].engine == "timer"'
	assert_times_are_right -e wall
	assert_near "$(seconds_in compute -e cpu)" "$(jq .cpu times.json)" 5
}

@test "a thread that shares its CPU is shown waiting for it, not blocked" {
	local cpu
	cpu=$(first_allowed_cpu)
	background taskset -c "$cpu" sh -c 'while :; do :; done'
	taskset -c "$cpu" "${WALL[@]}" "$WORKLOADS/waits" 1 >times.json
	assert_near "$(seconds_in compute)" "$(jq .compute times.json)" 10
	assert_share 'compute;.*\[for a CPU\]$' 5 100
	assert_share 'compute;.*\[waiting\];\[syscall' 0 1
}

@test "waits shorter than the period get their share" {
	"${WALL[@]}" "$WORKLOADS/watched" brief >times.json
	assert_between "$(seconds_in rest_after)" 0.8 "$(jq '.rest_after * 2' times.json)"
	assert_between "$(seconds_in rest_after) + $(seconds_in rest_before)" \
		"$(jq 'add * 0.6' times.json)" "$(report_field .seconds)"
	assert_between "$(seconds_in rest_before)" 0.08 "$(jq '.rest_before * 2' times.json)"
}

@test "frame pointers, alloca and arrays of variable size give whole stacks or gaps, never wrong ones" {
	[[ $(uname -m) == x86_64 ]] || does_not_apply "only x86-64 code is read"
	local compiler
	for compiler in 'gcc -O0' 'gcc -O2' 'gcc -O2 -fstack-clash-protection -fno-plt' 'clang -O2'; do
		$compiler -g -fno-omit-frame-pointer "$ROOT/tests/workloads/wait_frames.c" -o frames
		rm -rf psamp.data
		"${WALL[@]}" ./frames
		assert_equal "$(sleeping_stacks | sed 's/;forward;/;/' | LC_ALL=C sort)" \
			"main;[gap];with_array
main;by_pointer
main;dispatch;[gap];by_pointer
main;dispatch_twice;[gap];by_pointer
main;recursive;recursive;recursive
main;scene_aligned;calls_aligned;aligned
main;scene_fixed;calls_fixed;fixed
main;scene_forward;calls_forward;by_tail_call
main;scene_in_library;calls_in_library;in_library
main;scene_in_library;calls_in_library;in_library;usleep;nanosleep;clock_nanosleep
main;scene_with_alloca;calls_with_alloca;with_alloca
main;scene_with_array;calls_with_array;with_array" || fail "with $compiler"
	done
}

@test "threads that wake, end and unmap their stacks under the watcher give no wrong stack" {
	"${WALL[@]}" PSAMP_FREQ=10000 "$WORKLOADS/watched" churn
	run -0 sleeping_stacks
	assert_equal "$(sed '/^\[truncated/d; s/.*start_thread;//; s/usleep;.*//' <<<"$output")" "nap_twice;rest_before;
nap_twice;"
}

@test "a thousand idle threads each have their name, stack and lifetime, in a small log" {
	"${WALL[@]}" "$WORKLOADS/watched" idle 1000 3
	assert_report '[.threads[] | select(.name == "idler" and .seconds > 1)] | length == 1000'
	assert_share 'stay_idle;.*pause;\[waiting\];\[syscall pause\]$' 90 100
	assert_between "$(cat psamp.data/*.psamp | wc -c)" 0 1000000
}

@test "no thread is counted twice as it starts, and the watcher's CPU time has its cause" {
	"${WALL[@]}" PSAMP_EVENT=cpu,wall "$WORKLOADS/watched" idle 1000 1
	# shellcheck disable=SC2016 # jq's variable
	assert_report '.elapsed_seconds as $run | .threads | group_by(.tid) |
		length == 1001 and all(map(.seconds) | add <= $run + 0.01)' -e wall -n 0
	assert_share '^\[unattributed\];\[wall watcher\]' 1 100 -e cpu
}

@test "the waits of a thread that started past our hooks are found too" {
	"${WALL[@]}" "$WORKLOADS/watched" unhooked
	assert_between "$(seconds_in stay_idle)" 1 "$(report_field .elapsed_seconds)"
	assert_between "$(seconds_in stay_idle --thread idler)" 0.9 60
}

has_waited() {
	jq -en "$(seconds_in stay_idle) > 2"
}

@test "a wait in progress is in the recording, and survives SIGKILL" {
	background "${WALL[@]}" "$WORKLOADS/watched" idle 1 200
	wait_until has_waited
	kill -KILL "$!"
	wait "$!" || true
	has_waited
	assert_near "$(seconds_in stay_idle)" "$(report_field .elapsed_seconds)" 25
}

@test "PSAMP_DELAY and PSAMP_DURATION cut a wait to the window" {
	"${WALL[@]}" PSAMP_DELAY=300ms PSAMP_DURATION=1s "$WORKLOADS/watched" idle 0 3.4
	assert_between "$(report_field .seconds)" 0.85 1.001
	assert_share 'rest_before;.*\[waiting\]' 90 100
}

@test "psamp_start, psamp_stop and labels apply to waits" {
	run -0 "${WALL[@]}" PSAMP_PAUSED=on "$WORKLOADS/watched" windows
	assert_near "$(seconds_in rest_after)" "$output" 10
	assert_share rest_before 0 3
	assert_near "$(report_field .seconds --label odd)" "$output * 0.73" 20
}

@test "a forked child is watched, and so is the program that it becomes" {
	"${WALL[@]}" bash -c '(read -rt 0.5 <><(:); exec sleep 0.5); :'
	assert_between "$(report_field '[.syscalls[] | select(.name | test("select|poll")) | .seconds] | add')" 0.4 "$(report_field '.elapsed_seconds - 0.4')"
	assert_between "$(report_field '.syscalls[] | select(.name == "clock_nanosleep") | .seconds')" 0.4 "$(report_field '.elapsed_seconds - 0.4')"
}

@test "the watcher takes no signal, joins the host's sandbox, and lets it be single-threaded" {
	local change
	for change in signals filter unshare; do
		rm -rf psamp.data
		"${WALL[@]}" "$WORKLOADS/watched" "$change"
		assert_between "$(seconds_in rest_after)" 0.25 60
	done
}

@test "the process ends with its last thread, however that leaves" {
	timeout 60 "${WALL[@]}" "$WORKLOADS/watched" main-exits
	assert_between "$(seconds_in rest_after)" 0.25 60
	run -7 timeout 60 "${WALL[@]}" "$WORKLOADS/watched" raw-exit
}

@test "after setuid no thread is root, and the report says why waits lost their stacks" {
	((EUID == 0)) || skip "needs root"
	preloaded PSAMP_EVENT=wall "$WORKLOADS/watched" raw-setuid
	rm -rf psamp.data
	preloaded PSAMP_EVENT=wall "$WORKLOADS/watched" setuid
	assert_report '.threads[0].blocked_seconds > 0.35'
	(($(</proc/sys/fs/suid_dumpable) != 1)) || skip "setuid hides nothing on this machine"
	run -0 "$PSYM" report
	assert_contains "$output" "changed its user"
}

@test "without /proc the totals hold, and the report says why waits have no stack" {
	need_namespaces
	add_to_image image "$WORKLOADS/waits"
	mkdir recorder
	cp "$LIBPSAMP" "$(gcc -print-file-name="libunwind-$(uname -m).so.8")" recorder
	recorded_in image recorder --setenv PSAMP_EVENT wall /app/waits 1 >times.json
	assert_near "$(report_field .seconds out)" "$(jq '.main + .hold' times.json)" 3
	assert_near "$(seconds_in compute out)" "$(jq .compute times.json)" 15
	run -0 "$PSYM" report out
	assert_contains "$output" "/proc does not show this process"
}

@test "an idle redis waits in its event loop, with whole stacks" {
	local socket=$WORK/redis.sock
	background "${WALL[@]}" redis-server --port 0 --unixsocket "$socket" --save '' >redis.log
	wait_until redis-cli -s "$socket" ping
	sleep 2
	redis-cli -s "$socket" shutdown
	wait "$!"
	assert_report '.complete_stacks >= 0.9'
	assert_share 'main;aeMain;.*epoll_wait;\[waiting\];\[syscall epoll_wait\]$' 50 100 --thread redis-server
}

@test "Go's threads have whole stacks, though its code has no CFI" {
	[[ $(uname -m) == x86_64 ]] || does_not_apply "only x86-64 code is read"
	cat >nap.go <<-'EOF'
		package main
		import "C"
		import "syscall"
		//go:noinline
		func nap() {
			left := syscall.Timespec{Sec: 1}
			for syscall.Nanosleep(&left, &left) != nil {
			}
		}
		func main() { nap() }
	EOF
	GOCACHE=${GOCACHE:-$WORK/cache} go build nap.go
	"${WALL[@]}" ./nap
	assert_between "$(seconds_in main.nap)" 0.75 60
	assert_share '^runtime.goexit;runtime.main;main.main;main.nap;.*\[syscall nanosleep\]$' 5 100
	assert_report '.complete_stacks >= 0.9'
}

@test "diff and the exports carry wall time" {
	"${WALL[@]}" PSAMP_DIR=short "$WORKLOADS/watched" idle 0 0.4
	"${WALL[@]}" PSAMP_DIR=long "$WORKLOADS/watched" idle 0 1.2
	run -0 "$PSYM" diff short long
	assert_contains "$output" clock_nanosleep
	"$PSYM" export --format speedscope -o out.json long
	assert_contains "$(<out.json)" '[syscall clock_nanosleep]'
}
