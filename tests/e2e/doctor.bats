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

# advice_with FILE LEVEL: under a seccomp filter, where a container engine has left that file.
advice_with() {
	echo "$2" >level
	run as_user bwrap --ro-bind /usr /usr --bind "$BATS_RUN_TMPDIR" "$BATS_RUN_TMPDIR" \
		--symlink usr/lib /lib --symlink usr/lib64 /lib64 --ro-bind /proc /proc \
		--ro-bind level /proc/sys/kernel/perf_event_paranoid --ro-bind level "$1" \
		deny_perf psym doctor --json
	finding 'perf events'
}

@test "doctor names PERFMON only in Docker, and more where the kernel is paranoid" {
	need_namespaces
	assert_contains "$(advice_with /.dockerenv 2)" "Docker 23 or later: --cap-add PERFMON"
	assert_lacks "$(advice_with /.dockerenv 2)" sysctl
	assert_contains "$(advice_with /.dockerenv 3)" "also need sysctl kernel.perf_event_paranoid=2"
	assert_contains "$(advice_with /other 2)" "(in the seccomp profile of this container or service)"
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
