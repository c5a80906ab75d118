#!/usr/bin/env bats
# Needs: bubblewrap

load ../support/common
load ../support/image

# finding NAME: its status and text in the JSON that `run` caught.
finding() {
	jq -r --arg name "$1" '.checks[] | select(.name == $name) | "\(.status): \(.message); \(.remedy)"' \
		<<<"$output"
}

@test "doctor records a trial as an unprivileged user, and leaves nothing behind" {
	run -0 as_user "TMPDIR=$WORK" psym doctor --json "$WORKLOADS/errand"
	assert_contains "$(finding trial)" "ok: recorded /bin/sh"
	assert_contains "$(finding libunwind)" "ok: "
	assert_contains "$(finding program)" "ok: $WORKLOADS/errand will load"
	assert_equal "$(ls)" ""
	if perf_allowed; then
		assert_contains "$(finding 'perf events')" "ok: "
		assert_contains "$(finding trial)" "perf engine"
	fi
}

@test "doctor names a seccomp filter that refuses perf events" {
	run -0 as_user deny_perf psym doctor --json
	assert_contains "$(finding 'perf events')" "limited: refused by a seccomp filter"
	assert_contains "$(finding trial)" "timer engine"
}

@test "doctor says that PERFMON needs Docker 23, and more where the kernel is paranoid" {
	need_namespaces
	for level in 2 3; do
		echo "$level" >level
		run -0 as_user bwrap --dev-bind / / --ro-bind level /proc/sys/kernel/perf_event_paranoid \
			deny_perf psym doctor --json
		finding 'perf events' >"advice$level"
	done
	assert_contains "$(<advice2)" "Docker 23 or later: --cap-add PERFMON"
	assert_lacks "$(<advice2)" sysctl
	assert_contains "$(<advice3)" "also need sysctl kernel.perf_event_paranoid=2"
}

@test "doctor fails a trial whose stacks are broken" {
	# The shell has no frame pointers. This library starts before the recorder does.
	gcc -shared -fPIC -x c -o break.so - <<-'EOF'
		#include <stdlib.h>
		__attribute__((constructor)) static void start(void) { setenv("PSAMP_UNWIND", "fp", 1); }
	EOF
	[[ $(uname -m) == x86_64 ]] || does_not_apply "the shell has frame pointers"
	LD_PRELOAD=$WORK/break.so run -1 psym doctor --json
	assert_contains "$(finding trial)" "failed: recorded /bin/sh"
	assert_contains "$(finding trial)" "stacks are broken"
}

@test "doctor survives a seccomp filter that kills" {
	run -0 as_user deny_perf --kill psym doctor
	assert_contains "$output" "a seccomp filter kills"
	assert_contains "$output" SystemCallFilter
	assert_contains "$output" "timer engine"
}

@test "doctor fails for a bad setting, a closed folder or a static program without perf events" {
	gcc -static "$ROOT/tests/workloads/errand.c" -o static
	run -1 as_user PSAMP_ENGIN=timer deny_perf psym doctor --json ./static
	assert_contains "$(finding settings)" "did you mean PSAMP_ENGINE?"
	assert_contains "$(finding program)" "failed: ./static is statically linked"
	mkdir -m 555 closed
	run -1 as_user PSAMP_DIR=closed psym doctor --json
	assert_contains "$(finding folder)" "failed: cannot write a recording to closed"
}

@test "doctor fails without the recorder, and with one that records nothing" {
	cp "$PSYM" .
	run -1 ./psym doctor --json
	assert_contains "$(finding recorder)" "failed: no libpsamp.so"
	gcc -shared -x c /dev/null -o libpsamp.so
	run -1 ./psym doctor --json
	assert_contains "$(finding trial)" "failed: /bin/sh left no recording"
}
