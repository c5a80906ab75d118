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

# assert_shares_agree RECORDING RECORDING: each function's share of the samples in user mode, by
# itself, differs by less than four standard errors and half a point.
assert_shares_agree() {
	samples_agree <(user_samples "$1") <(user_samples "$2")
}

# user_samples RECORDING: a line "SAMPLES FUNCTION" for each stack that ends in user mode.
user_samples() {
	"$PSYM" export --format folded --frames all "$1" | awk '!/\[(system|unattributed)\]/ {
		weight = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); print weight / 1003, $0 }'
}

# samples_agree FILE FILE: the same for two lists of that form. Prints the largest difference.
samples_agree() {
	awk '{ side = FILENAME == ARGV[2]; count = $1; sub(/^[^ ]+ /, "")
			names[$0]; samples[side, $0] += count; all[side] += count }
		END {
			if (!all[0] || !all[1]) exit 1
			for (name in names) {
				a = samples[0, name] / all[0]; b = samples[1, name] / all[1]; p = (a + b) / 2
				gap = a > b ? a - b : b - a
				if (gap > 0.005 + 4 * sqrt(p * (1 - p) * (1 / all[0] + 1 / all[1]))) {
					printf "%s has %.1f%% and %.1f%%\n", name, 100 * a, 100 * b >"/dev/stderr"
					failed = 1
				}
				if (gap > widest) widest = gap
			}
			printf "%d and %d samples, shares at most %.1f points apart\n", all[0], all[1], 100 * widest
			exit failed
		}' "$@"
}
