#!/usr/bin/env bats
# Each case of CPython's own suites for signals, threads and processes ends as it does bare.
#
# Needs: python3 libpython3.X-testsuite

load soak

PYTHON=(/usr/bin/python3 -m test --timeout 600 --junit-xml cases.xml)

# Prints "CASE OUTCOME" for the latest run of PYTHON; nothing if that crashed.
outcomes() {
	[[ -f cases.xml ]] || return 0
	/usr/bin/python3 -c '
import xml.etree.ElementTree as xml
for case in xml.parse("cases.xml").iter("testcase"):
    marks = [mark.tag for mark in case if mark.tag in ("error", "failure", "skipped")]
    print(case.get("name"), marks[0] if marks else "passed")' | sort -u
	rm cases.xml
}

# count_failure VARIABLE PREFIX...: runs $case of $suite alone.
count_failure() {
	local -n failures=$1
	"${@:2}" "${PYTHON[@]}" -m "$case" "$suite" >/dev/null 2>&1 || true
	outcomes | grep -qxF "$case passed" || failures=$((failures + 1))
}

# Some cases depend on timing. One that failed recorded is excused only if it fails bare too, and
# about as often, when both are repeated in turn.
fails_bare_too() {
	local suite=$1 configuration=$2 case=$3 bare=0 with_recorder=0
	for _ in {1..12}; do
		count_failure bare as_user
		count_failure with_recorder recorded "$configuration"
	done
	((bare > 0 && with_recorder <= bare + 5)) ||
		fail "$case failed under \"$configuration\"; in 12 more runs of each it failed" \
			"$bare times bare and $with_recorder recorded: $(grep -A 30 -F ": ${case##*.} " recorded.log)"
}

compare_suite() {
	local suite=$1 configuration case differing repeated=0
	as_user "${PYTHON[@]}" "$suite" >bare.log 2>&1 || true
	outcomes >bare.txt
	grep -q ' passed$' bare.txt || fail "no case passes bare: $(<bare.log)"
	for configuration in "${CONFIGURATIONS[@]}"; do
		recorded "$configuration" "${PYTHON[@]}" -v "$suite" >recorded.log 2>&1 || true
		outcomes >recorded.txt
		[[ -s recorded.txt ]] || fail "under \"$configuration\": $(tail -n 40 recorded.log)"
		assert_report '.samples > 0' --all-runs --names-only
		mapfile -t differing < <(grep ' passed$' bare.txt | comm -23 - recorded.txt)
		for case in "${differing[@]}"; do
			fails_bare_too "$suite" "$configuration" "${case% *}"
			repeated=$((repeated + 1))
		done
	done
	tally "$(wc -l <bare.txt) cases, of which $(grep -c ' passed$' bare.txt) pass bare," \
		"in ${#CONFIGURATIONS[@]} configurations; $repeated failed recorded and bare"
}

@test "CPython's test_signal gives the same results recorded" {
	! is_short || does_not_apply "takes minutes"
	compare_suite test_signal
}

@test "CPython's test_threading gives the same results recorded" {
	compare_suite test_threading
}

@test "CPython's test_subprocess gives the same results recorded" {
	! is_short || does_not_apply "takes minutes"
	compare_suite test_subprocess
}

@test "CPython's test_os gives the same results recorded" {
	compare_suite test_os
}

@test "CPython's test_posix gives the same results recorded" {
	compare_suite test_posix
}

@test "CPython's test_select gives the same results recorded" {
	compare_suite test_select
}
