#!/usr/bin/env bats
# psym push delivers each sample once, in a form and a size that the stores take.
#
# Needs: g++ go node-modules python3

load ../support/common
load ../stores/store

push() {
	psym push --to "$STORE" --service shop "$@"
}

# A minute of a process in the past, with a tenth of its CPU time unsampled.
write_minute() {
	printf '%s\n' 'log cpu_ms=6600' 'sample stack=main;parse count=3000 step_ms=10' \
		'sample stack=main;print count=3000 step_ms=10' | write_logs psamp.data
}

has_accepted() {
	(($(wc -l <accepted) >= $1))
}

@test "Pyroscope gets a real program's named stacks and its total, and a second run sends nothing" {
	start_store
	as_user psym record "$WORKLOADS/errand" 300
	run -0 as_user psym push --to "$STORE" --service shop
	assert_contains "$output" "of cpu to $STORE/ingest"
	assert_delivered psamp.data
	assert_contains "$(delivered_stacks)" 'main;serve_customer;add_up_order'
	assert_equal "$(accepted '.[0] | [.types, .period_type]')" \
		'[["samples:count","cpu:nanoseconds"],"cpu:nanoseconds"]'
	assert_equal "$(accepted '[.[].samples[].labels | keys] | unique')" \
		'[["host","process","thread"]]'

	run -0 as_user psym push --to "$STORE/" --service shop --tag version=2
	assert_contains "$output" "nothing new"
	as_user psym record "$WORKLOADS/errand" 100
	as_user psym push --to "$STORE" --service shop
	assert_delivered psamp.data
}

@test "Parca and a folder get the same, each with its own place in the recording" {
	start_store
	psym record "$WORKLOADS/orchard"
	push --store Parca --tag region=eu
	assert_delivered psamp.data
	assert_equal "$(accepted '.[0].labels | {__name__, service_name, region}')" \
		'{"__name__":"process_cpu","service_name":"shop","region":"eu"}'
	assert_equal "$(accepted 'map(.labels | select(.thread == "picker") | .host + " " + .process)[0]')" \
		"$(uname -n) orchard"

	psym push --to out/profiles --service team/shop --tag region=eu
	psym push --to ./out/profiles/ --service team/shop
	read_profiles out/profiles/team_shop-cpu-*.pb.gz
	assert_delivered psamp.data
	assert_equal "$(accepted '.[0].samples[0].labels | [.service_name, .region]')" \
		'["team/shop","eu"]'
	run -0 go tool pprof -symbolize=none -top out/profiles/*
	assert_contains "$output" press
}

@test "Parca, which keeps no labels of samples, gets those that Pyroscope gets as series" {
	start_store --now "$LOGS_BEGIN"
	synth_logs psamp.data samples=2000 processes=2 threads=3 hostile=1
	# shellcheck disable=SC2016 # jq's variable
	local weights='[.[] | .labels as $series | .samples[] | {weight: .values[1],
		key: ($series + .labels | {host, process, thread, label: .label, region})}]
		| group_by(.key)[] | [.[0].key, (map(.weight) | add)]' expected
	push --max-age 0 --tag region=eu --tag host=front
	expected=$(accepted "$weights")
	assert_between "$(wc -l <<<"$expected")" 2 100
	: >accepted
	push --max-age 0 --tag region=eu --tag host=front --store parca
	assert_equal "$(accepted "$weights")" "$expected"
	assert_delivered psamp.data
}

@test "the request has the form that Pyroscope's own client gives it" {
	start_store
	export PSYM_PUSH_USER=ada PSYM_PUSH_PASSWORD=s3:cret PSYM_PUSH_TENANT=team1
	NODE_PATH=$NPM node "$ROOT/tests/stores/npm_client.cjs" "$STORE"
	psym record "$WORKLOADS/errand" 50
	push --tag region=eu --tag version=1.2
	local form='{path, status, magic, name: (.query.name | gsub("(otel|process)[^,]*,"; "")),
		format: .query.format,
		keys: (.query | del(.sampleRate) | keys), digits: [.query.from, .query.until | length],
		headers: (.headers | [."content-type", .authorization, ."x-scope-orgid"])}'
	assert_equal "$(requests '[.[0, -1].query.spyName]')" '["nodespy","psamp"]'
	assert_equal "$(requests ".[-1] | $form")" "$(requests ".[0] | $form")"
}

@test "a backlog goes out in windows with their own times, and unsampled time is spread over them" {
	start_store --now "$LOGS_BEGIN"
	write_minute
	push --max-age 0
	assert_delivered psamp.data
	assert_between "$(accepted length)" 4 5
	assert_equal "$(accepted '.[0].start_ms')" "${LOGS_BEGIN}000"
	assert_near "$(accepted 'map(.duration_ms) | add')" 60000 0.01
	# Each millisecond of a window holds 0.1 ms of samples and 0.01 ms of the rest.
	assert_equal "$(accepted 'map(([.samples[].values[1]] | add) / 1e6 - .duration_ms * 0.11
		| fabs < 2) | all')" true
}

@test "every event is sent under a name that the stores take" {
	start_store --now "$LOGS_BEGIN"
	write_logs psamp.data <<-'END'
		log cpu_ms=999
		event id=0 name=wall
		event id=1 name=alloc unit=2 period=1024 values=token
		event id=2 name=page-faults unit=1 period=1
		sample stack=main;nap count=20
		sample stack=main;grow event=1 count=3 values=7
		sample stack=main;touch event=2 count=5
		total event=2 total=9
	END
	run -1 push --max-age 0 -e wal
	assert_contains "$output" "no event 'wal'"
	push --max-age 0 -e alloc
	assert_equal "$(accepted 'map(.types[1])')" '["alloc_space:bytes"]'
	push --max-age 0
	assert_near "$(delivered wall)" 0.02 0.001
	assert_equal "$(delivered alloc_space) $(delivered page_faults) $(delivered cpu)" "3072 9 0"
}

@test "time that was sent without a record is not sent again when its thread ends" {
	local lines=('sample stack=main;parse count=900')
	printf '%s\n' 'log cpu_ms=1000 state=0' "${lines[@]}" | write_logs psamp.data
	psym push --to out --service shop
	printf '%s\n' 'log cpu_ms=1030' "${lines[@]}" 'unplaced cause=5 ms=130' | write_logs psamp.data
	psym push --to out --service shop
	read_profiles out/*
	assert_near "$(delivered)" 1.03 0.001
}

@test "what exceeds Pyroscope's limits is split, and no two parts share a millisecond" {
	start_store --now "$LOGS_BEGIN"
	synth_logs psamp.data samples=60000 stacks=60000 functions=30000 threads=4 depth=12
	push --max-age 0 --interval 10m
	assert_delivered psamp.data
	assert_between "$(accepted length)" 3 30
	assert_equal "$(requests 'map(.status) | unique')" '[200]'
	assert_equal "$(accepted 'map(.start_ms) | unique | length')" "$(accepted length)"
}

@test "a stack deeper than Pyroscope keeps loses its outer end, not its leaf" {
	start_store --now "$LOGS_BEGIN"
	printf 'log\nsample stack=main;%sleaf\n' "$(printf 'f;%.0s' {1..1100})" | write_logs psamp.data
	push --max-age 0
	assert_equal "$(delivered_stacks)" "[truncated];$(printf 'f;%.0s' {1..998})leaf 1"
}

@test "thousands of thread names do not become thousands of series" {
	start_store --now "$LOGS_BEGIN"
	{
		echo log
		printf 'thread name=job-%d\nsample stack=main\n' {1..6000}
	} | write_logs psamp.data
	run -0 push --max-age 0
	assert_contains "$output" "[other]"
	assert_delivered psamp.data
	assert_equal "$(accepted '[.[].samples[].labels] | unique | length')" 101
}

@test "a backlog of more samples than one load takes arrives whole" {
	synth_logs psamp.data samples=2300000 stacks=20 processes=2 depth=3
	psym push --to out --service shop --interval 10m
	read_profiles out/*
	assert_delivered psamp.data
}

@test "tags and names stay text" {
	start_store --now "$LOGS_BEGIN"
	synth_logs psamp.data samples=200 hostile=1
	local plain='a b&format=jfr#%41+"\é' special='x,service_name=other}{'
	for kind in pyroscope parca; do
		: >accepted
		push --max-age 0 --store "$kind" --tag "plain=$plain" --tag " special = $special"$'\r\n'
		assert_equal "$(accepted '.[0] | .labels + .samples[0].labels
			| .service_name, .plain, .special')" "shop"$'\n'"$plain"$'\n'"$special"
		assert_delivered psamp.data
	done
}

@test "what is too old is named and not sent, until --max-age allows it" {
	start_store --now "$LOGS_BEGIN"
	write_minute
	run -1 push
	assert_contains "$output" "6.600 s of cpu was too old to send"
	assert_equal "$(requests length)" 0
	push --max-age 0
	assert_delivered psamp.data
}

@test "what lies too far in the future waits" {
	start_store
	printf '%s\n' "log start_ms=$(((EPOCHSECONDS + 7200 - LOGS_BEGIN) * 1000))" \
		'sample stack=main' | write_logs psamp.data
	run -1 push
	assert_contains "$output" "in the future"
	assert_equal "$(requests length)" 0
}

@test "following a rotating log through a kill of the pusher and of the store delivers it once" {
	start_store
	background env "LD_PRELOAD=$LIBPSAMP" PSAMP_ROTATE=on PSAMP_MAX_SIZE=1M PSAMP_FREQ=4999 \
		"$WORKLOADS/errand" 4000
	local program=$! pusher
	background psym push --to "$STORE" --service shop --follow --interval 1s 2>first
	pusher=$!
	wait_until has_accepted 1
	run -1 push
	assert_contains "$output" "another psym push"
	# Stopped, the store takes nothing more, so the kill cannot fall between a request and its note.
	stop_store
	wait_until grep -q "trying again" first
	kill -KILL "$pusher"
	wait "$pusher" || true

	background psym push --to "$STORE" --service shop --follow --interval 1s 2>second
	pusher=$!
	wait_until grep -q "trying again" second
	start_store
	wait_until has_accepted 3
	wait "$program"
	kill "$pusher"
	wait "$pusher"
	assert_delivered psamp.data 1
}

@test "a log that wraps around between runs is delivered whole, and a late pusher says what went" {
	background env "LD_PRELOAD=$LIBPSAMP" PSAMP_ROTATE=on PSAMP_MAX_SIZE=64K PSAMP_FREQ=9999 \
		"$WORKLOADS/errand" 600000
	local program=$! ticks
	wait_until compgen -G 'psamp.data/*.psamp'
	has_wrapped() {
		kill -CONT "$program"
		sleep 0.1
		kill -STOP "$program"
		psym push --to out --service shop 2>>messages
		psym report --json | jq -e 'any(.notices[]; .code == "rotated")'
	}
	wait_until has_wrapped
	ticks=$(awk '{ print $14 + $15 }' "/proc/$program/stat")
	read_profiles out/*
	assert_lacks "$(<messages)" "rotated out"
	assert_between "$(delivered)" "$ticks / 100 - 0.05" "$ticks / 100 + 0.05"
	assert_between "$(accepted '[.[].samples[] | select(.stack | contains("add_up_order"))
		| .values[1] / 1e9] | add')" "$ticks / 100 * 0.85" "$ticks / 100 + 0.05"
	run -0 psym push --to late --service shop
	assert_contains "$output" "rotated out before it was sent"
}
