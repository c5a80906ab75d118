#!/usr/bin/env bats

load ../support/common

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

@test "doctor survives a seccomp filter that kills" {
	run -0 as_user deny_perf --kill psym doctor
	assert_contains "$output" "a seccomp filter kills"
	assert_contains "$output" SystemCallFilter
	assert_contains "$output" "timer engine"
}

@test "doctor fails for a bad setting, a closed folder or a static program, and names each" {
	gcc -static "$ROOT/tests/workloads/errand.c" -o static
	run -1 as_user PSAMP_ENGIN=timer psym doctor --json ./static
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
