# Runs the scenarios of tests/workloads/scenario.h.

# record_scenario [NAME=VALUE]... PROGRAM SCENARIO: runs it into a new ./psamp.data, without
# privileges unless KEEP_ROOT is set, under $LAUNCHER if that is set. It must say only "ok".
record_scenario() {
	local settings=() user=("${AS_USER[@]}")
	while [[ $1 == *=* ]]; do
		settings+=("$1")
		shift
	done
	[[ ${KEEP_ROOT:-} ]] && user=(env)
	rm -rf psamp.data
	run timeout -k 5 100 "${user[@]}" ${LAUNCHER:+"$LAUNCHER"} env "LD_PRELOAD=$LIBPSAMP" \
		"${settings[@]}" "$WORKLOADS/$1" "${@:2}"
	assert_equal "$status $output" "0 ok" || fail "in $* with ${settings[*]}"
}

# unharmed PROGRAM SCENARIO [REGEX [PERCENT]]: it runs as it should with each engine and at a high
# rate, and whole stacks that match REGEX (default: those in work) hold at least PERCENT of its time.
unharmed() {
	local mode
	for mode in PSAMP_ENGINE=auto PSAMP_ENGINE=timer PSAMP_FREQ=10000; do
		rm -rf empty
		record_scenario "$mode" "$1" "$2" || return
		assert_share "^[^[].*(${3:-;work})(;|\$)" "${4:-40}" 100 || fail "with $mode" || return
	done
}

# assert_split WHOLE MARGIN [PREFIX]: the parts of known_costs' split have 50%, 30% and 20% of the
# share WHOLE, within MARGIN points. PREFIX is what another language puts before their names.
assert_split() {
	local part
	for part in half:50 three_tenths:30 fifth:20; do
		assert_between "100 * $(stack_share ";${3:-}${part%:*}") / ($1) - ${part#*:}" "-$2" "$2" ||
			fail "for ${part%:*} in: $("$PSYM" export --format folded | head -n 30)" || return
	done
}

needs_root() {
	((EUID == 0)) || skip "needs root"
}

needs_x86() {
	[[ $(uname -m) == x86_64 ]] || does_not_apply "written in x86-64 assembly"
}
