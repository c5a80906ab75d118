#!/usr/bin/env bats
# A service that is left recording into a capped folder, beside a pusher and a store that both fail.
#
# Needs: curl python3 conda:python=3.12,flask,gunicorn,gevent,pandas@python-apps

load soak
load ../stores/store

APPS=$CONDA/python-apps/bin

# The folder holds a few outages' worth of logs, and the run makes more. Saved names take 6 MB.
if is_short; then
	CYCLES=2 STEP_SECONDS=4 INTERVAL=1s CAP_KB=1024 SAVE_NAMES=off REQUESTS=6
else
	CYCLES=6 STEP_SECONDS=20 INTERVAL=15s CAP_KB=10240 SAVE_NAMES=on REQUESTS=20
fi

start_pusher() {
	background psym push --to "$STORE" --service shop --follow --interval "$INTERVAL" 2>>pusher.log
	PUSHER=$!
}

# Sends some 20 requests a second for a step, and notes the folder's size. Links in ./all keep every log.
serve() {
	local until=$((SECONDS + STEP_SECONDS))
	while ((SECONDS < until)); do
		curl -sSf --noproxy '*' "http://127.0.0.1:$PORT/?[1-10]" >/dev/null
		{ du -sk psamp.data 2>/dev/null || true; } | cut -f1 >>sizes
		cp -aln psamp.data/. all 2>/dev/null || true
		sleep 0.4
	done
}

@test "gunicorn with recycled workers stays under its cap and is delivered, through restarts" {
	[[ -x $APPS/gunicorn ]] || skip "gunicorn is not installed"
	local cycle service total
	cp "$PROGRAMS/service.py" .
	PORT=$(free_port)
	start_store
	background env "HOME=$WORK" "LD_PRELOAD=$LIBPSAMP" PSAMP_ROTATE=on "PSAMP_MAX_TOTAL=${CAP_KB}K" \
		"PSAMP_SAVE_NAMES=$SAVE_NAMES" "$APPS/gunicorn" --preload -w 2 --max-requests "$REQUESTS" \
		--max-requests-jitter 3 -b "127.0.0.1:$PORT" service:app 2>gunicorn.log
	service=$!
	start_pusher
	wait_until "$APPS/python" service.py "$PORT" 1

	# A slow machine takes longer to fill the folder.
	for ((cycle = 0; cycle < 4 * CYCLES; cycle++)); do
		((cycle < CYCLES || !$(report_field .removed_logs))) || break
		serve
		stop_store
		serve
		# The store is down, so the kill cannot fall between a request and its note.
		kill -KILL "$PUSHER"
		wait "$PUSHER" || true
		start_store
		start_pusher
		serve
		serve
		kill -TERM "$PUSHER"
		wait "$PUSHER"
		start_pusher
		serve
	done
	kill -TERM "$service"
	wait "$service"
	kill -TERM "$PUSHER"
	wait "$PUSHER"
	cp -aln psamp.data/. all

	total=$(report_field .seconds all)
	tally "$(report_field '.processes | length' all) logs, $(du -sk all | cut -f1) KB written;" \
		"$(report_field .removed_logs) removed; at most $(sort -n sizes | tail -n 1) of $CAP_KB KB"
	tally "delivered $(delivered) s of $total s in $(accepted length) profiles;" \
		"the report has $(report_field '"\(.seconds) s and \(.removed_cpu_seconds) s removed"')"
	assert_between "$(sort -n sizes | tail -n 1)" 1 "$CAP_KB"
	assert_report '.removed_logs > 0 and .lost == 0 and .named_frames > 0.95'
	assert_lacks "$(<pusher.log)" "before they were sent"
	assert_near "$(delivered)" "$total" 1
	assert_near "$(delivered)" "$(report_field '.seconds + .removed_cpu_seconds')" 1
	assert_equal "$(requests 'map(.status) | unique')" "[200]"
}
