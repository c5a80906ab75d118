# What the soak tests share. SOAK=short is the part that CI runs.

# shellcheck source=tests/support/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.bash"

# shellcheck disable=SC2034 # for the files that load this one
PROGRAMS=$ROOT/tests/soak/programs

is_short() {
	[[ ${SOAK:-} == short ]]
}

# Each is a command prefix, split at spaces.
if is_short; then
	CONFIGURATIONS=("env" "deny_perf")
else
	CONFIGURATIONS=("env" "deny_perf" "env PSAMP_FREQ=10000" "env PSAMP_DELIVERY=signal")
fi

# recorded CONFIGURATION [NAME=VALUE]... CMD...: runs CMD unprivileged, into a new ./psamp.data.
# ALSO_PRELOAD names a library to load after the recorder.
recorded() {
	local prefix
	read -ra prefix <<<"$1"
	rm -rf psamp.data
	as_user "${prefix[@]}" env "PSAMP_DIR=$WORK/psamp.data" \
		"LD_PRELOAD=$LIBPSAMP${ALSO_PRELOAD:+ $ALSO_PRELOAD}" "${@:2}"
}

# Shows a count beside the test's result.
tally() {
	echo "#   $*" >&3
}

# assert_unharmed CMD...: it succeeds and prints the same, bare and in every configuration.
assert_unharmed() {
	local configuration samples=0
	as_user env ${ALSO_PRELOAD:+"LD_PRELOAD=$ALSO_PRELOAD"} "$@" >bare.txt 2>&1 ||
		fail "it fails bare: $(<bare.txt)"
	for configuration in "${CONFIGURATIONS[@]}"; do
		recorded "$configuration" "$@" >recorded.txt 2>&1 ||
			fail "it fails under \"$configuration\": $(tail -n 30 recorded.txt)"
		diff bare.txt recorded.txt
		assert_report '.samples >= 10'
		# Some of these programs overflow their stacks, which are then too deep to be whole.
		assert_share '(^|;)[^[]' 50 100 --names-only
		samples=$((samples + $(report_field .samples)))
	done
	tally "${#CONFIGURATIONS[@]} recorded runs, $samples samples"
}
