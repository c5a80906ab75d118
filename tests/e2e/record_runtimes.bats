#!/usr/bin/env bats
# The flags that psym record gives to runtimes bring names, and change nothing else.
#
# Needs: bubblewrap java node
# shellcheck disable=SC2016 # the inner shells expand

load ../support/common
load ../support/image

SPIN='function spinInScript() { let sum = 0; for (let i = 0; i < 3e7; i++) sum ^= i; return sum; }
	while (process.cpuUsage().user < 5e5) spinInScript(); console.log(process.pid);'

@test "Node behind a shell shows its own functions and leaves no file behind" {
	mkdir app
	pid=$("$PSYM" record sh -c 'cd app && node -e "$0" -- --log-level; true' "$SPIN")
	assert_share spinInScript 30 100
	assert_equal "$(ls app)" ""
	[ ! -e "/tmp/perf-$pid.map" ]
}

@test "a Node killed with SIGKILL keeps its names" {
	run -137 "$PSYM" record node -e "$SPIN process.kill(process.pid, 'SIGKILL')"
	assert_share spinInScript 30 100
}

@test "Node prints only its own output, and has names, when neither its folder nor /tmp can be written" {
	need_namespaces
	install -d -m 777 out
	run -0 as_user bwrap --unshare-user --ro-bind / / --dev /dev --bind out /mnt \
		psym record -q -o /mnt "$(command -v node)" -e "${SPIN/process.pid/6 * 7}"
	assert_equal "$output" 42
	assert_share spinInScript 30 100 out
}

@test "Node's own --prof still writes its log" {
	"$PSYM" record node --prof -e 0
	grep -q '^profiler' isolate-*-v8.log
}

@test "a Node that lacks the flags does not get them" {
	printf '#include <stdlib.h>\nint main(void) { return getenv("NODE_OPTIONS") ? 9 : 0; }' |
		gcc -x c -o node -
	"$PSYM" record ./node
}

@test "Java gets no flags, on its command line or in the environment" {
	assert_equal "$("$PSYM" record -q java -XX:+PrintCommandLineFlags -version 2>&1)" \
		"$(java -XX:+PrintCommandLineFlags -version 2>&1)"
	run -1 "$PSYM" record -q java -XX:+Mistyped -version
	run -1 env -u JAVA_TOOL_OPTIONS "$PSYM" record -q printenv JAVA_TOOL_OPTIONS
}

@test "the user's own runtime options come last, so they win" {
	NODE_OPTIONS=--no-warnings run -0 "$PSYM" record -q printenv NODE_OPTIONS
	[[ ${lines[0]} == *"--perf-basic-prof --no-warnings" ]]
}

@test "--no-jit-flags adds none" {
	run -1 env -u NODE_OPTIONS "$PSYM" record -q --no-jit-flags printenv NODE_OPTIONS
	assert_equal "$output" ""
}
