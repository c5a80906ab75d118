#!/usr/bin/env bats
# psym push loses nothing to a store that fails, keeps secrets, and explains bad input.
#
# Needs: openssl python3

load ../support/common
load ../stores/store

setup() {
	common_setup
	printf '%s\n' log 'sample stack=main;parse count=3000 step_ms=10' \
		'sample stack=main;print count=3000 step_ms=10' | write_logs psamp.data
}

push() {
	psym push --to "$STORE" --service shop --max-age 0 "$@"
}

start_with_faults() {
	printf '%s\n' "$@" >faults
	start_store --now "$LOGS_BEGIN"
}

@test "408, 429, 5xx, a reset and silence are retried" {
	start_with_faults 408 500 ok 429 reset ok 503 hang
	push --timeout 2s
	assert_delivered psamp.data
	assert_equal "$(<faults)" ""
}

@test "Retry-After is obeyed" {
	start_with_faults '429 2'
	push
	assert_between "$(requests '.[1].time - .[0].time')" 2 600
}

@test "a run that gives up keeps its place" {
	start_with_faults ok 503 503 503 503 503
	run -1 push
	assert_contains "$output" "answered 503"
	assert_equal "$(accepted length)" 1
	push
	assert_delivered psamp.data
}

@test "Pyroscope's outages, which it answers with 422, lose nothing" {
	start_with_faults ok 422 slow-clock ok outage outage outage outage outage
	run -1 push
	assert_contains "$output" "answered 422"
	assert_lacks "$output" "left out"
	assert_equal "$(accepted length)" 2
	push
	assert_delivered psamp.data
}

@test "a profile that the store finds invalid is left out, and the rest goes on" {
	start_store --now "$LOGS_BEGIN"
	for kind in pyroscope parca; do
		: >accepted
		printf '%s\n' ok corrupt >faults
		run -1 push --store "$kind"
		assert_contains "$output" "left out 1.500 s of cpu: $STORE/"
		run -0 push --store "$kind"
		assert_near "$(delivered)" 4.5 0.001
	done
	assert_equal "$(requests 'map(.status | select(. != 200))')" '[422,400]'
}

@test "profiles that are too old for the store do not hold up newer ones" {
	start_store --now "$((LOGS_BEGIN + 3600 + 30))"
	run -1 push
	assert_contains "$output" "left out"
	assert_between "$(delivered)" 1.49 3.01
}

@test "if the store has refused everything, the next run starts over" {
	start_with_faults corrupt corrupt corrupt corrupt corrupt corrupt
	run -1 push
	: >faults
	push
	assert_delivered psamp.data
}

@test "tags that the store refuses lose nothing, even after it has taken a profile" {
	printf '%s\n' ok 401 >faults
	start_store --now "$LOGS_BEGIN" --label-limit 8
	run -1 push
	run -1 push --tag "a=$(printf 'x%.0s' {1..2000})" --tag b=2 --tag c=3
	assert_contains "$output" "fewer or shorter tags"
	push
	assert_delivered psamp.data
}

@test "profiles get smaller until a proxy's or the store's limit lets them through" {
	synth_logs large samples=8000 stacks=5000 functions=3000
	for limit in --body-limit=20000 --size-limit=60000 --sample-limit=600; do
		rm -rf port requests accepted large/.push
		start_store --now "$LOGS_BEGIN" "$limit"
		push large
		assert_delivered large
		assert_between "$(requests 'map(select(.status != 200)) | length')" 1 8
		stop_store
	done
}

@test "a limit that even a small profile exceeds loses nothing" {
	start_with_faults ok 413
	run -1 push
	assert_contains "$output" "raise the limit"
	push
	assert_delivered psamp.data
}

@test "a wrong address or credential stops it at once, and nothing is lost" {
	start_with_faults 401 403 400 404 302 page
	for words in PSYM_PUSH_TOKEN "answered 403" "answered 400" --store redirections "web page"; do
		run -1 push --follow
		assert_contains "$output" "$words"
	done
	assert_equal "$(requests length)" 6
	push
	assert_delivered psamp.data
}

@test "a kill before the answer sends that one profile twice, and no other" {
	start_with_faults ok mute
	background psym push --to "$STORE" --service shop --max-age 0
	wait_until grep -q mute requests
	kill -KILL $!
	wait $! || true
	push
	assert_equal "$(accepted '.[1] == .[2]')" true
	sed -i 2d accepted
	assert_delivered psamp.data
}

@test "TLS is verified" {
	make_certificate
	start_store --now "$LOGS_BEGIN" --certificate server.pem
	STORE=${STORE/http/https}
	run -1 push
	assert_contains "$output" certificate
	assert_equal "$(requests length)" 0
	push --ca-file authority.pem
	assert_delivered psamp.data
}

@test "credentials reach the store, from a file too, and never the output" {
	start_with_faults 500 422 401 401
	printf 'tok3n\r\n' >token
	PSYM_PUSH_TOKEN_FILE=token PSYM_PUSH_TENANT=team1 run -1 push
	assert_equal "$(requests '.[0].headers | [.authorization, ."x-scope-orgid"]')" \
		'["Bearer tok3n","team1"]'
	assert_contains "$output" 'no: Bearer ***** *****'
	assert_lacks "$output" tok3n
	PSYM_PUSH_USER=ada PSYM_PUSH_PASSWORD=secret run -1 push
	assert_lacks "$output" "$(printf ada:secret | base64)"

	run -2 psym push --to "${STORE/\/\////ada:secret@}" --service shop
	assert_lacks "$output" secret
	PSYM_PUSH_TOKEN=$'a\r\nX-Other: b' run -1 push
	assert_contains "$output" "control character"
	PSYM_PUSH_USER=ada run -1 push
	assert_contains "$output" PSYM_PUSH_PASSWORD
	assert_equal "$(requests length)" 4
}

@test "credentials and flags from an env file or a Windows editor mean what they say" {
	start_with_faults 401 401
	printf '\xef\xbb\xbf tok3n\r\n' >token
	PSYM_PUSH_TOKEN_FILE=$'"token"\r' PSYM_PUSH_TENANT=$'"team1"\r' PSYM_PUSH_USER=$'\r' run -1 \
		psym push --to "\"$STORE\"" --service $'"shop"\r' --store $'pyroscope\r' --max-age 0
	assert_equal "$(requests '.[0] | [.headers.authorization, .headers."x-scope-orgid", .query.name]')" \
		'["Bearer tok3n","team1","shop{}"]'
	PSYM_PUSH_USER="'ada'" PSYM_PUSH_PASSWORD=$'"quoted"\r' run -1 push
	assert_equal "$(requests '.[1].headers.authorization')" "Basic $(printf 'ada:"quoted"' | base64)"
	echo tok3n | iconv -t UTF-16 >token
	PSYM_PUSH_TOKEN_FILE=token run -1 push
	assert_contains "$output" UTF-16
}

@test "bad flags are refused with their cause" {
	start_store
	refuses() {
		run -2 psym push "${@:2}"
		assert_contains "$output" "$1"
	}
	refuses "--to is required" --service shop
	refuses "--service is required" --to "$STORE"
	refuses "http://" --to "${STORE#http://}" --service shop
	refuses "nothing has expanded" --to "\$(STORE_URL)" --service shop
	refuses "without a query" --to "$STORE/ingest?name=x" --service shop
	refuses "letters, digits" --to "$STORE" --service 'shop{a=b}'
	refuses "pyroscope or parca" --to "$STORE" --service shop --store otlp
	refuses KEY=VALUE --to "$STORE" --service shop --tag region
	refuses reserved --to "$STORE" --service shop --tag __name__=x
	refuses twice --to "$STORE" --service shop --tag a=1 --tag a=2
	refuses "more than 20" --to "$STORE" --service shop --tag=t{1..21}=x
	assert_equal "$(requests length)" 0
}

@test "a read-only recording needs --state, and a damaged state is not guessed at" {
	chmod -R a+rX,a-w psamp.data
	run -1 as_user psym push --to out --service shop
	assert_contains "$output" --state
	as_user psym push --to out --service shop --state notes
	chmod -R u+w psamp.data
	truncate -s -1 notes/????????????????
	run -1 as_user psym push --to out --service shop --state notes
	assert_contains "$output" damaged
}

@test "other commands do not load libcurl" {
	LD_DEBUG=files run -0 psym report
	assert_contains "$output" libc.so
	assert_lacks "$output" libcurl
}
