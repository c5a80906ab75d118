#!/usr/bin/env bats
# A planted regression is on the first screen of psym diff, under the program's own name for it.
#
# Needs: java python3
load ../support/common

SOURCES=$ROOT/tests/workloads/regression

# record_both LAUNCHER CMD...: score() takes 0.2 s in `old`, and 1.2 s in `new`.
record_both() {
	rm -rf old new
	as_user "$1" psym record -q -o old -- "${@:2}" 200
	as_user "$1" psym record -q -o new -- "${@:2}" 1200
}

gate() {
	psym diff --fail-above 20 old new
	(($? == 3))
}

# assert_blamed NAME: it is the first function named at 80 by 24, with the gate and without.
assert_blamed() {
	local screen
	export -f gate
	for screen in "$(first_screen psym diff old new)" "$(first_screen bash -c gate)"; do
		assert_contains "$(grep -E '[0-9]%.* [0-9.+]+ s |\+[0-9.]+ s ' <<<"$screen" |
			grep -v everything | head -n 1)" " $1" || fail "in: $screen" || return
		assert_lacks "$screen" "[syscall"
		assert_lacks "$screen" " _start"
	done
	run -3 psym diff --json --fail-above 20 old new
	assert_equal "$(jq -r '.regressions[0].name' <<<"$output")" "$1"
}

# The first function of the diff's table is the first of the slower run's report.
assert_leads_like_report() {
	local name
	name=$(psym diff --json old new | jq -r '.functions[0].name')
	assert_contains "$name" "$1"
	assert_contains "$(psym report new | grep -A 2 '^Hottest functions')" "$1"
}

@test "C: more time in a system call is blamed on the function that makes it" {
	cc -O2 -g "$SOURCES/service.c" -o service
	for launcher in env deny_perf; do
		record_both $launcher ./service
		assert_blamed score
		assert_leads_like_report read
	done
}

@test "Python: the function is blamed, and not the interpreter" {
	cp "$SOURCES/service.py" .
	for launcher in env deny_perf; do
		record_both $launcher /usr/bin/python3 service.py
		assert_blamed py::score
		assert_leads_like_report py::score
	done
}

@test "Java: the method is blamed, and not the library that it calls" {
	javac -d . "$SOURCES/Service.java"
	record_both deny_perf java Service
	assert_blamed 'Service.score(long)'
}

@test "no line is wider than the terminal, or than 120 columns in a pipe" {
	local long
	long=$(printf 'long_name_%.0s' {1..20})
	for ms in 500 900; do
		printf '%s\n' "log run=$ms" "sample stack=main;outer_$long;$long count=$ms" \
			'sample stack=main;steady count=300' | write_logs "$long$ms"
	done
	for columns in 50 80; do
		run on_terminal $columns env NO_COLOR=1 psym diff --fail-above 5 "$long"{500,900}
		assert_contains "$output" FAILED
		assert_between "$(wc -L <<<"$output")" 40 $columns
	done
	assert_between "$(psym diff "$long"{500,900} | wc -L)" 80 120
}
