#!/usr/bin/env bats
# A hot loop, a leak and a slow import are on the first screen, in a container without perf events.
#
# Needs: python3 java
load ../support/common

setup() {
	common_setup
	cp "$ROOT"/tests/workloads/planted/* .
}

# record EVENT CMD...
record() {
	as_user deny_perf psym record -q -e "$1" -- "${@:2}"
}

record_c() {
	cc -O2 -g shop.c -o shop
	record "$1" ./shop "$2"
}

record_java() {
	javac -d . Shop.java
	record "$1" java -XX:MaxDirectMemorySize=200m com.example.shop.checkout.Shop "$2"
}

# planted SOURCE CAUSE: "SOURCE:LINE" of the line whose comment names the cause.
planted() {
	echo "$1:$(grep -nE "(/\*|//|#) $2( \*/)?\$" "$1" | cut -d: -f1)"
}

# assert_leads REGEX: it matches the first row of the first table, at 80 by 24.
assert_leads() {
	local screen
	screen=$(first_screen psym report)
	grep -A 2 '^Hottest functions' <<<"$screen" | sed -n 3p | grep -E "$1" ||
		fail "expected $1 to lead in: $screen"
}

# assert_summary LABEL REGEX: it matches that line of the summary, at 80 by 24.
assert_summary() {
	local screen
	screen=$(first_screen psym report)
	grep -E "^$1 +$2" <<<"${screen//$'\n         '/ }" || fail "expected $1 $2 in: $screen"
}

@test "a hot loop in C leads, with its whole name and its line" {
	record_c cpu hot_loop
	assert_leads " look_up_discount_for_every_customer_again +$(planted shop.c 'hot loop')\$"
}

@test "a hot loop in Python leads, with its line" {
	record cpu /usr/bin/python3 shop.py hot_loop
	assert_leads " py::look_up_discount +$(planted shop.py 'hot loop')\b"
}

@test "a hot loop in Java leads, with its class and its line" {
	record_java cpu hot_loop
	assert_leads "Shop\.lookUpDiscount\(.* $(planted Shop.java 'hot loop')\b"
}

@test "a hot loop leads in wall time too" {
	record_c wall hot_loop
	assert_leads " look_up_discount_for_every_customer_again +$(planted shop.c 'hot loop')\$"
}

@test "a leak in C is blamed on the program's own line, beside larger allocations that were freed" {
	record_c alloc leak
	assert_summary Live ".* MB at the end, (9.|100)% from remember_order in $(planted shop.c leak)\$"
	assert_leads " format_receipt +shop\.c:"
}

@test "a leak in Python is blamed on its line" {
	record alloc /usr/bin/python3 shop.py leak
	assert_summary Live ".* MB at the end, .*% from py::remember_order in $(planted shop.py leak)\$"
}

@test "a leak of direct buffers in Java is blamed on its line" {
	record_java alloc leak
	assert_summary Live ".* MB at the end, .*Shop\.rememberOrder\(\) in $(planted Shop.java leak)\$"
}

@test "a slow import reads as importing its package, however many modules share the time" {
	mkdir -p site-packages/heavy
	for part in part{1..40}; do
		echo "from . import $part" >>site-packages/heavy/__init__.py
		printf 'total = 0\nfor i in range(150_000):\n    total += i\n' >"site-packages/heavy/$part.py"
	done
	record cpu env PYTHONPATH=site-packages /usr/bin/python3 shop.py slow_import
	assert_summary Imports '.*%\): [0-9.]+ s heavy(,|$)'
	assert_contains "$(first_screen psym report)" "py::import heavy.part"
	assert_share 'py::<module>;(.*;)?py::import heavy;(.*;)?py::import heavy\.part' 50 100
	assert_share 'py::_(call_with_frames_removed|find_and_load)' 0 0
	assert_share 'py::_call_with_frames_removed' 50 100 --frames all
	assert_share 'py::import heavy' 100 100 --focus 'import heavy'
}
