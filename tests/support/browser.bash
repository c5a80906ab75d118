# For tests of the flame graph's page: `load ../support/browser`.

# needs_browser NAME...: skips the test unless one of them is on PATH.
needs_browser() {
	[[ $(type -P "$@") ]] || skip "$1 is not on PATH"
}

# For setup_file and teardown_file: all of the file's tests then share one browser.
start_browser() {
	needs_browser "${CHROMIUM:-chromium}"
	node "$ROOT/tests/readers/serve_chromium.mjs" >"$BATS_FILE_TMPDIR/address" 3>&- &
	CHROMIUM_SERVER_PID=$!
	wait_until test -s "$BATS_FILE_TMPDIR/address"
	CHROMIUM_SERVER=$(<"$BATS_FILE_TMPDIR/address")
	export CHROMIUM_SERVER
}

stop_browser() {
	[[ ! ${CHROMIUM_SERVER_PID:-} ]] || kill "$CHROMIUM_SERVER_PID"
}

# browse PAGE [STEP]...: runs the steps of readers/browse.mjs, and keeps what the page showed.
browse() {
	needs_browser "${CHROMIUM:-chromium}"
	node "$ROOT/tests/readers/browse.mjs" "$@" >views.json
}

# seen STEP FILTER: applies a jq filter to the page after that many steps.
seen() {
	jq -r "def row(\$name): first(.rows[] | select(.Function == \$name)); .[$1] | $2" views.json
}

# assert_seen STEP CONDITION
assert_seen() {
	[[ $(seen "$1" "$2") == true ]] ||
		fail "expected $2 in: $(seen "$1" '.rows |= .[:8] | tojson')"
}

# svg_titles FILE: the title of each box, as an XML parser reads it.
svg_titles() {
	/usr/bin/python3 -X utf8 -c '
import sys, xml.etree.ElementTree as xml
svg = xml.parse(sys.argv[1])
assert {node.tag.split("}")[1] for node in svg.iter()} <= {"svg", "g", "title", "rect", "text"}
for title in svg.iterfind(".//{*}title"):
    print(title.text)' "$1"
}
