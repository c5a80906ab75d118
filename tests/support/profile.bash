# Questions about a recording. What follows the first argument goes to psym: a folder, filters.

# report_field FILTER [ARG]...: applies a jq filter to the JSON report, as in `.complete_stacks`.
report_field() {
	"$PSYM" report --json "${@:2}" | jq -r "$1"
}

# assert_report CONDITION [ARG]...: the jq condition holds for the JSON report.
assert_report() {
	local report
	report=$("$PSYM" report --json "${@:2}") || return
	jq -e "$1" <<<"$report" >/dev/null ||
		fail "expected $1 in: $(jq -c 'map_values(if type == "array" then .[:8] else . end)' <<<"$report")"
}

# stack_share REGEX [ARG]...: the percentage of the profile whose folded stack matches the extended
# regular expression, as in 'main;work(;|$)'.
stack_share() {
	"$PSYM" export --format folded "${@:2}" | PATTERN=$1 awk '
		{ weight = $NF; sub(/ [0-9]+$/, ""); total += weight }
		$0 ~ ENVIRON["PATTERN"] { matched += weight }
		END { print total ? 100 * matched / total : "null" }'
}

# assert_share REGEX LOW HIGH [ARG]...: a share that may be 0 proves nothing of a profile without
# stacks, so it must then have some.
assert_share() {
	[[ $2 != 0 ]] || assert_share '(^|;)[^[]' 1 100 "${@:4}" || return
	assert_between "$(stack_share "$1" "${@:4}")" "$2" "$3" ||
		fail "as the share of $1 in: $("$PSYM" export --format folded "${@:4}" | head -n 30)"
}

# perf_allowed: whether an unprivileged process gets perf events on this machine.
perf_allowed() {
	as_user deny_perf --probe
}
