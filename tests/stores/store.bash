# The mock store of mock_store.py, which keeps its files in the current folder.

# shellcheck disable=SC2034 # the variables are for the files that load this one
unset "${!PSYM_PUSH_@}" http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY SSL_CERT_FILE

# When the recordings of write_logs and synth_logs begin.
LOGS_BEGIN=1700000000

# start_store [FLAG]...: sets $STORE to its URL, and $STORE_PID.
start_store() {
	background /usr/bin/python3 -B "$ROOT/tests/stores/mock_store.py" "$@"
	STORE_PID=$!
	wait_until test -s port
	STORE=http://127.0.0.1:$(<port)
}

stop_store() {
	kill "$STORE_PID"
	wait "$STORE_PID" || true
}

# Writes server.pem for the store, and authority.pem for those who are to trust it.
make_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock \
		-addext subjectAltName=IP:127.0.0.1,DNS:store -keyout key.pem -out authority.pem 2>/dev/null
	cat key.pem authority.pem >server.pem
}

# read_profiles FILE...: takes pprof files as if the store had accepted them.
read_profiles() {
	/usr/bin/python3 -B "$ROOT/tests/stores/pprof_file.py" "$@" >accepted
}

# accepted FILTER, requests FILTER: jq's answer for the array of them.
accepted() {
	jq -scr "$1" accepted
}

requests() {
	jq -scr "$1" requests
}

# delivered [TYPE]: the weight that the store has, in the unit of the report's JSON.
delivered() {
	accepted "[.[] | select(.types[1] | startswith(\"${1:-cpu}:\"))
		| (if .types[1] | endswith(\"nanoseconds\") then 1e9 else 1 end) as \$unit
		| .samples[].values[1] / \$unit] | add // 0"
}

# The store's stacks and their numbers of samples.
delivered_stacks() {
	accepted '[.[].samples[] | select(.values[0] > 0)] | group_by(.stack)[]
		| "\(.[0].stack) \(map(.values[0]) | add)"'
}

# assert_delivered DIR [PERCENT]: the store has the recording's stacks exactly, and its total.
assert_delivered() {
	local folder
	folder=$(mktemp -d -p .)
	psym export --all-runs -o "$folder/whole.pb.gz" "$1"
	(cd "$folder" && read_profiles whole.pb.gz && delivered_stacks) >"$folder/expected"
	[ -s "$folder/expected" ]
	delivered_stacks | diff "$folder/expected" -
	assert_near "$(delivered cpu)" "$(report_field .seconds --all-runs "$1")" "${2:-0.0001}"
}
