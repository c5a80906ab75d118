# For recordings from outside. Load it after common.

setup() {
	common_setup
	perf_allowed || does_not_apply "perf events are refused on this machine"
}

# start_target CMD...: starts it without privileges as $TARGET, and waits for it to say "ready".
start_target() {
	background "${AS_USER[@]}" "$@" >target.out
	TARGET=$!
	wait_until grep -q ready target.out
}

has_log() {
	compgen -G "psamp.data/*.psamp"
}

# attach [FLAG]...: starts psym on $TARGET as $RECORDER, and waits until it records. It has no
# privileges unless KEEP_ROOT is set, and runs under the words of $LAUNCHER.
# shellcheck disable=SC2120 # the tests pass flags
attach() {
	local user=("${AS_USER[@]}") launcher
	[[ ${KEEP_ROOT:-} ]] && user=(env)
	read -ra launcher <<<"${LAUNCHER:-}"
	background "${user[@]}" "${launcher[@]}" psym record -p "$TARGET" "$@" 2>psym.err
	RECORDER=$!
	wait_until has_log
}

# record_attached SCENARIO ARG...: records a scenario of tests/workloads/outside.c to its end.
record_attached() {
	start_target "$WORKLOADS/outside" "$@"
	attach
	touch go
	wait "$TARGET"
	wait "$RECORDER"
}

# The CPU time of a process and its waited-for children, in seconds.
kernel_seconds() {
	awk -v hz="$(getconf CLK_TCK)" '{ sub(/.*\) /, ""); print ($12 + $13 + $14 + $15) / hz }' \
		"/proc/$1/stat"
}

# stack_seconds REGEX [ARG]...: the CPU time of the stacks that match.
stack_seconds() {
	jq -n "$(stack_share "$@") / 100 * $(report_field .seconds "${@:2}")"
}
