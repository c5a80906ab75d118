#!/usr/bin/env bats
# The page, the picture and the diff of real programs, recorded without privileges.
#
# Needs: chromium firefox node-modules g++ python3 redis-server
load ../support/common
load ../support/browser

setup_file() {
	start_browser
}

teardown_file() {
	stop_browser
}

# check_views FUNCTION: the function shows with the report's total in every view of ./psamp.data.
check_views() {
	local total
	total=$(NAME=$1 report_field '[.functions[] | select(.name == env.NAME).total_seconds] | max')
	psym export -o flame.html
	browse flame.html "search=$1" "click=td[title='$1']" hover=0.5,0
	assert_between "$(seen 0 '.summary | split(" ")[1]') - $(report_field .seconds)" -0.001 0.001
	assert_between "$(seen 3 '.tooltip | capture("Total (?<s>[0-9.]+) s").s') - $total" -0.001 0.001
	TOOLTIP=$(seen 3 .tooltip)

	psym export -o flame.svg
	assert_contains "$(svg_titles flame.svg)" "$1 ("
	psym diff --fail-above 0 psamp.data psamp.data -o diff.html
	browse diff.html "search=$1"
	assert_seen 0 '.warm == 0 and .cold == 0 and (.summary | contains("+0.0% (within noise)"))'
}

@test "redis under load shows in every view" {
	background "${AS_USER[@]}" psym record -- redis-server --port 0 --unixsocket "$WORK/socket" --save ''
	wait_until redis-cli -s socket ping
	redis-benchmark -s socket -q -n 100000 -P 16 -t set,lpush
	redis-cli -s socket shutdown nosave
	wait "$!"
	check_views processCommand
}

@test "a C++ program shows in every view, with its source lines" {
	as_user psym record -- "$WORKLOADS/orchard" 0.5
	check_views 'orchard::press(unsigned long)'
	line=$(grep -n 'mark: three' "$ROOT/tests/workloads/orchard.cc" | cut -d: -f1)
	assert_contains "$TOOLTIP" "Lines orchard.cc:$line"
}

@test "Node shows its own functions in every view" {
	cp "$(command -v node)" node
	echo 'function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(37);' >app.js
	as_user psym record -- ./node app.js
	check_views fib
	assert_contains "$TOOLTIP" app.js
}

@test "each choice of a Python program's frames gives the report's figures" {
	needs_browser "${FIREFOX:-firefox-esr}" firefox
	as_user psym record -e cpu,alloc -- /usr/bin/python3 -c '
import json, zlib
def encode(): return json.dumps(list(range(3000))).encode()
for _ in range(600): zlib.compress(encode())'
	ROUNDS=4 node "$BATS_TEST_DIRNAME/page_agrees.mjs" chromium psamp.data cpu
	ROUNDS=4 node "$BATS_TEST_DIRNAME/page_agrees.mjs" firefox psamp.data alloc
	psym export -o flame.html
	browse flame.html 'choose=frames,Native only' key=Escape size=800x600
	assert_seen 0 'any(.rows[].Function; . == "py::encode") and all(.rows[].Module; test("^libz") | not)'
	assert_seen 1 'all(.rows[].Function; . != "py::encode") and any(.rows[].Module; test("^libz"))'
	assert_equal "$(seen 2 .rows)" "$(seen 0 .rows)"
	assert_seen 3 '.cutOff == []'
}

@test "a Python program's page opens on the wait that leads the report, with the same idle time" {
	as_user psym record -e wall -- /usr/bin/python3 -c '
import os, socket, threading
def listen(): socket.create_server(("127.0.0.1", 0)).accept()
def query(pipe): os.read(pipe, 1)
threading.Thread(target=listen, daemon=True).start()
query((backend := os.popen("sleep 2")).fileno())'
	psym export --comm 'python*' -o flame.html
	browse flame.html
	assert_seen 0 '.rows[0].Function == "py::query"'
	run -0 psym report --comm 'python*'
	assert_contains "$output" "Idle: $(seen 0 '.idle | ltrimstr("Idle waits left out: ")')"
}

# assert_page_agrees BROWSER
assert_page_agrees() {
	as_user psym record -e cpu,wall,alloc,page-faults -- "$WORKLOADS/busy_and_blocked"
	node "$BATS_TEST_DIRNAME/page_agrees.mjs" "$1" psamp.data cpu wall alloc{,-live,-peak} page-faults
}

@test "in Chromium, random ranges and threads of each event give the report's figures" {
	assert_page_agrees chromium
}

@test "in Firefox too" {
	needs_browser "${FIREFOX:-firefox-esr}" firefox
	assert_page_agrees firefox
}
