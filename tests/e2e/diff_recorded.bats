#!/usr/bin/env bats
# psym diff on what the recorder makes. exact_time's CPU time does not depend on the machine's load.
load ../support/common

# unchanged_and_slower PREFIX: ten diffs, each of a run against the one before it, and a slowdown.
unchanged_and_slower() {
	local i
	for i in {0..10}; do
		as_user "$1" psym record -o "same$i" -- "$WORKLOADS/exact_time" 1 400 200 150
	done
	for i in {1..10}; do
		psym diff --fail-above 5 "same$((i - 1))" "same$i"
	done
	for i in {0..2}; do
		as_user "$1" psym record -o "slower$i" -- "$WORKLOADS/exact_time" 1 440 200 150
	done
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
	psym record -o before -- v1/app 1 100 200 50
	psym record -o after -- v2/app-next 1 400 200 50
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
	unchanged_and_slower env
}

@test "so they do where perf events are refused" {
	unchanged_and_slower deny_perf
}

@test "functions are matched across a rebuild under another name" {
	build_twice -g
	assert_totals "$(totals '.name == "hot"')" 0.1 0.4
	assert_totals "$(totals '.name == "warm"')" 0.2 0.2
}

@test "stripped functions are matched by their code, and those that changed are summed" {
	build_twice -s
	mapfile -t rows < <(totals '(.name | startswith("app-next+")) and .self.after > 0.01')
	assert_equal "${#rows[@]}" 2
	assert_totals "${rows[0]}" 0.05 0.05
	assert_totals "${rows[1]}" 0.2 0.2
	assert_totals "$(psym diff --json before after |
		jq -r '.functions[0] | select(.name == "[unmatched in app-next]").self | "\(.before) \(.after)"')" 0.1 0.4
}

@test "without the old file, stripped functions are not matched by guesswork" {
	build_twice -s
	rm v1/app
	assert_equal "$(totals '.name | test("^app.*\\+")')" ""
	assert_contains "$(psym diff before after)" --symfs
}
