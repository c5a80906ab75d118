#!/usr/bin/env bats
# Windows by the clock. Written logs begin at 2023-11-14 22:13:20 UTC.
#
# Core test
load ../support/common

# One sample a minute.
minutes() {
	write_logs psamp.data <<<"log"$'\n'"sample count=$1 step_ms=60000"
}

@test "the report says when the recording and its window began, in the reader's zone" {
	minutes 10
	TZ=EAST-2 run -0 psym report --from 1m
	assert_contains "$output" "Began    2023-11-15 00:13:20.000 +0200"
	assert_contains "$output" "beginning 2023-11-15 00:14:20.000 +0200"
	assert_report '.start_unix_seconds == 1700000000'
}

@test "each spelling of a time by the clock gives the same window" {
	minutes 10
	export TZ=EAST-2
	for time in 0:15 00:15:00 00:15:00.000 22:15Z '22:15 utc' 17:15-05:00 2023-11-14T22:15Z \
		'2023-11-15 00:15' '2023-11-15 00:15:00.000 +0200' 2023-11-15T03:45:00,000000000+05:30 \
		$'00:15\r' 100s; do
		assert_equal "$time: $(report_field .from_seconds --from "$time")" "$time: 100"
	done
	assert_report '.from_seconds == 0 and .to_seconds == 130.5 and .samples == 2' --from 00:13 --to 00:15:30.5
	assert_report '.from_seconds == 100' --to 00:16 --last 1m
}

@test "a window may cross midnight, and needs a date where a time comes twice" {
	minutes 3000
	export TZ=UTC
	run -1 psym report --from 23:00
	assert_contains "$output" "as in --from '2023-11-14 23:00:00.000 +0000'"
	assert_report '.samples == 120' --from '2023-11-15 23:00' --to 01:00
	assert_report '.samples == 1440' --from 2023-11-15 --to 2023-11-16
}

@test "a time outside the recording, or one that is none, is refused with the cause" {
	minutes 10
	export TZ=UTC
	run -1 psym report --from 22:30
	assert_contains "$output" "--from 2023-11-14 22:30:00.000 +0000 is after the recording"
	assert_contains "$output" "it runs from 2023-11-14 22:13:20.000 +0000 to 2023-11-14 22:23:20.000"
	run -1 psym report --to 22:00
	assert_contains "$output" "is before the recording"
	run -1 psym report --from 22:20 --to 22:15
	assert_contains "$output" "--to must be later than --from"
	for time in 24:00 10:5 10:28pm 2023-02-30 2023-11-14T22 9999-01-01 10:28+2; do
		run -2 psym report --from "$time"
		assert_contains "$output" "no date or time of day"
	done
}
