#!/usr/bin/env bats
# psym diff on what the recorder makes. exact_time's CPU time does not depend on the machine's load.
load ../support/common

# record_runs NAME COUNT HOT_MS [PREFIX]: makes NAME1, NAME2 and so on.
record_runs() {
	local i
	for i in $(seq "$2"); do
		as_user "${@:4}" psym record -o "$1$i" -- "$WORKLOADS/exact_time" 1 "$3" 200 150
	done
}

assert_only_hot_regressed() {
	run -3 psym diff --json --fail-above 5 same* vs slower*
	jq -e 'any(.regressions[]; .name == "hot") and
		all(.regressions[]; .name != "warm" and .name != "cool")' <<<"$output"
}

# build OUTPUT [FLAG]...
build() {
	mkdir -p "$(dirname "$1")"
	cc -O2 "${@:2}" "$ROOT/tests/workloads/exact_time.c" -o "$1"
}

# Two builds: `hot` changes, and other code pushes everything to new addresses.
build_twice() {
	echo 'int padding(int x) { return x * x + 12345 * (x >> 3); }' >padding.c
	build v1/app "$@"
	build v2/app-next "$@" -DHOT_FACTOR=7000003 padding.c
	psym record -o before -- v1/app 1 200 300 100
	psym record -o after -- v2/app-next 1 600 300 100
}

# Prints "before after" for the total of each function that matches the jq condition.
totals() {
	psym diff --json before after |
		jq -r "[.functions[] | select($1) | .total] | sort_by(.after)[] | \"\(.before) \(.after)\""
}

# assert_totals "BEFORE AFTER" EXPECTED_BEFORE EXPECTED_AFTER
assert_totals() {
	assert_between "${1% *}" "$2 * 0.7" "$2 * 1.3"
	assert_between "${1#* }" "$3 * 0.7" "$3 * 1.3"
}

@test "ten diffs of an unchanged program pass, and a 10% slowdown of one function fails" {
	record_runs same 11 400
	for i in {1..10}; do
		psym diff --fail-above 5 "same$i" "same$((i + 1))"
	done
	record_runs slower 5 440
	assert_only_hot_regressed
}

# A loaded machine makes the timer late by tens of milliseconds, hence the larger slowdown.
@test "the gate works where perf events are refused" {
	record_runs same 6 400 deny_perf
	psym diff --fail-above 5 same{1,3,5} vs same{2,4,6}
	record_runs slower 3 700 deny_perf
	assert_only_hot_regressed
}

@test "functions are matched across a rebuild under another name" {
	build_twice -g
	assert_totals "$(totals '.name == "hot"')" 0.2 0.6
	assert_totals "$(totals '.name == "warm"')" 0.3 0.3
}

@test "stripped functions are matched by their code, and those that changed are summed" {
	build_twice -s
	mapfile -t rows < <(totals '(.name | startswith("app-next+")) and .self.after > 0.04')
	assert_equal "${#rows[@]}" 2
	assert_totals "${rows[0]}" 0.1 0.1
	assert_totals "${rows[1]}" 0.3 0.3
	assert_totals "$(psym diff --json before after |
		jq -r '.functions[0] | select(.name == "[unmatched in app-next]").self | "\(.before) \(.after)"')" 0.2 0.6
}

@test "without the old file, stripped functions are not matched by guesswork" {
	build_twice -s
	rm v1/app
	assert_equal "$(totals '.name | test("^app.*\\+")')" ""
	assert_contains "$(psym diff before after)" --symfs
}
