#!/usr/bin/env bats
# Needs: chromium node-modules python3
load ../support/common
load ../support/browser

# made DIR RUN HOT WARM COOL: a run with that many milliseconds in each of three functions.
made() {
	write_logs "$1" <<-END
		log run=$2 start_ms=$(($2 * 100000))
		sample stack=main;hot count=$3
		sample stack=main;warm count=$4
		sample stack=main;cool count=$5
	END
}

# assert_diff CONDITION ARG...: the jq condition holds for psym diff --json.
assert_diff() {
	psym diff --json "${@:2}" >diff.json || (($? == 3))
	jq -e "def f(\$name): first(.functions[] | select(.name == \$name)); $1" diff.json >/dev/null ||
		fail "expected $1 in: $(psym diff "${@:2}")"
}

@test "a function that did not change shows no change when another doubles" {
	made a 1 500 300 200
	made b 2 1000 300 200
	assert_diff 'f("warm").self | .before == 0.3 and .change == 0 and .verdict == "noise"' a b
	assert_diff '.functions[0] | .name == "hot" and .self.percent == 100 and .self.verdict == "more"' a b
	assert_diff 'f("hot").self.verdict == "less" and .whole.change == -0.5' b a
	run -0 psym diff a b
	[[ $output =~ \+\ +0.500\ s\ +1.000\ s\ +\+0.500\ s\ +\+100.0%[^$'\n']*hot ]]
	[[ $output =~ ~\ +0.300\ s\ +0.300\ s\ +\+0.000\ s\ +\+0.0%[^$'\n']*warm ]]
}

@test "the gate fails above its limit only, and names the function" {
	made a 1 500 300 200
	made b 2 550 300 200
	run -3 psym diff --fail-above 5 a b
	[[ $output =~ FAILED.*\+10.0%\ +\+0.050\ s\ +self\ +hot ]]
	assert_diff '[.regressions[] | [.name, .measure]] == [["hot", "self"]]' --fail-above 5% a b
	run -0 psym diff --fail-above 15 a b
	run -0 psym diff --fail-above 5 b a
}

@test "a machine that ran slower is told from a slower program, and --drift overrules" {
	made a 1 500 300 200
	made slower_machine 2 550 330 220
	made slower_program 3 750 450 300
	run -0 psym diff --fail-above 5 a slower_machine
	assert_contains "$output" "moved alike, by +10.0%"
	run -3 psym diff --fail-above 5 --drift 0 a slower_machine
	run -3 psym diff --fail-above 5 a slower_program
}

@test "several runs on a side are averaged, and their spread is noise" {
	made a1 1 400 300 200
	made a2 2 500 300 200
	made a3 3 600 300 200
	made b 4 500 300 200
	made b 5 600 300 200
	assert_diff '.before.runs == 3 and .after.runs == 2 and
		(f("hot").self | .before == 0.5 and .after == 0.55 and .verdict == "noise")' \
		--all-runs a? vs b
	assert_diff '.whole.change == 0' a1 a1 vs a1
	run -1 psym diff --from 100ms a? vs b
	assert_contains "$output" PSAMP_DELAY
}

@test "a renamed function does not fail the gate, but new work does" {
	made a 1 500 300 200
	printf '%s\n' log 'sample stack=main;'{'heated count=500','warm count=300','cool count=200'} >renamed
	write_logs b <renamed
	run -0 psym diff --fail-above 5 a b
	{ cat renamed && echo 'sample stack=main;extra count=200'; } | write_logs c
	run -3 psym diff --fail-above 5 a c
	[[ $output =~ FAILED.*new\ +\+0.200\ s\ +self\ +extra ]]
}

@test "time that one run left unattributed or sampled late is no regression" {
	made whole 1 400 200 150
	printf '%s\n' 'log cpu_ms=750' 'sample stack=main;'{'hot count=400','warm count=200','cool count=100'} |
		write_logs cut_short
	printf '%s\n' log 'sample stack=main;'{'hot count=350','warm weight=51','warm count=199','cool count=150'} |
		write_logs late
	for pair in "cut_short whole" "late whole" "whole late"; do
		# shellcheck disable=SC2086 # the words are the operands
		psym diff --fail-above 5 $pair
	done
}

@test "exact counts have no noise, and bytes keep their unit" {
	for side in 1000 1010; do
		write_logs $side <<-END
			log
			event id=0 name=page-faults unit=1 period=1
			event id=1 name=alloc unit=2 period=100000
			sample stack=main;touch count=$side
			sample stack=main;grow count=$side event=1
		END
	done
	assert_diff '.unit == "count" and (f("touch").self | .change == 10 and .verdict == "more")' 1000 1010
	assert_diff '.unit == "bytes" and (f("grow").self | .change == 1e6 and .verdict == "noise")' \
		-e alloc 1000 1010
}

@test "the differential graph colours real changes only, and shows what is gone" {
	made a 1 500 300 200
	made b 2 800 302 0
	psym diff a b -o diff.html
	browse diff.html hover=0.1,2 hover=0.7,2 hover=0.95,2 choose=widths,': after' search=hot
	assert_seen 0 '.warm > 0 and .cold > 0 and [.rows[:3][].Function] == ["hot", "cool", "warm"]'
	assert_seen 1 '.tooltip | test("^hot .*Before 0.500 s After 0.800 s Change .0.300 s · .60.0% Noise")'
	assert_seen 2 '.tooltip | test("^warm .*within noise")'
	assert_seen 3 '.name == "cool"'
	assert_seen 4 '.cold == 0'
	assert_seen 5 '.matched == "0.500 s → 0.800 s matched"'
	psym diff a b -o diff.svg
	titles=$(svg_titles diff.svg)
	assert_contains "$titles" "hot (0.500 s → 0.800 s, +60.0%)"
	assert_contains "$titles" "warm (0.300 s → 0.302 s, +0.7%, within noise)"
	assert_contains "$titles" "cool (0.200 s → 0.000 s, -100.0%)"
}

@test "hostile names stay text" {
	synth_logs a hostile=1 functions=14 samples=1000
	synth_logs b hostile=1 functions=14 samples=3000
	run -3 psym diff --limit 0 --fail-above 5 a b -o diff.svg
	assert_lacks "$output" $'\033'
	assert_contains "$output" '\x1b[31m'
	iconv -f UTF-8 -t UTF-8 <<<"$output" >/dev/null
	assert_contains "$(svg_titles diff.svg)" '</script>'
	assert_diff 'any(.functions[].name; contains("\u001b[31m"))' a b
}

@test "mistakes get a message, and never the status of a regression or a pass" {
	made a 1 500 300 200
	write_logs empty <<<log
	printf 'log\nevent name=wall\nsample stack=main\n' | write_logs wall
	for operands in a "a a a" "a vs" "vs a"; do
		# shellcheck disable=SC2086 # the words are the operands
		run -2 psym diff $operands
		assert_contains "$output" "give two recordings"
	done
	run -2 psym diff a a -o diff.png
	assert_contains "$output" ".html or .svg"
	run -1 psym diff a missing
	run -1 psym diff a wall
	assert_contains "$output" "cannot compare a recording of cpu with one of wall"
	run -1 psym diff --fail-above 5 a empty
	assert_contains "$output" "empty has no samples"
	assert_diff '.whole.verdict == "more" and .whole.percent == null' empty a
}

@test "recordings whose first events differ are compared by one that both have" {
	made a 1 500 300 200
	write_logs b <<-END
		log run=2
		event name=page-faults unit=1 period=1
		event id=1 name=cpu
		sample stack=main;hot count=500 event=1
	END
	assert_diff '.event == "cpu" and f("hot").self.change == 0' a b
	assert_diff '.event == "cpu" and f("hot").self.change == 0' b a
}

@test "one heavy sample of a counter whose period has grown is within noise" {
	local start=$'event name=page-faults unit=1 period=1\nsample stack=main;grow count=100 weight=1'
	local bulk='sample stack=main;fill count=30 weight=100'
	write_logs a <<<"log"$'\n'"$start"$'\n'"$bulk"$'\nsample stack=main;fill weight=100'
	write_logs b <<<"log run=2"$'\n'"$start"$'\n'"$bulk"$'\nsample stack=main;grow weight=100'
	assert_diff 'f("grow").self | .change == 100 and .verdict == "noise"' a b
}
