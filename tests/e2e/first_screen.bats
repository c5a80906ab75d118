#!/usr/bin/env bats
# What the report shows at 80 by 24, and its width, on written logs.
#
# Core test
load ../support/common

OWN=reconcile_outstanding_customer_invoices
FOREIGN="std::map<$(printf 'std::string,%.0s' {1..9})int>::find(int)"

# write_troubled EVENT_FIELDS [SAMPLE_FIELDS]: a recording with long names and several warnings.
write_troubled() {
	write_logs psamp.data <<-EOF
		log command=./billing%20$(printf -- '--option%%20%.0s' {1..30}) engine=2 reason=3 lost0=1 lost1=2
		event $1
		function name=$OWN language=3 file=/src/billing.c
		sample stack=main;$OWN@12 count=100 ${2:-}
		sample stack=main;$OWN@77 count=400 ${2:-}
		sample stack=main;$OWN@80;$FOREIGN count=50 ${2:-}
		sample stack=[truncated];asm;leaf count=200 ${2:-}
		sample stack=main;? count=40 ${2:-}
	EOF
}

assert_fits() {
	local columns
	for columns in 60 80 100; do
		on_terminal "$columns" psym report "$@" >text
		assert_between "$(wc -L <text)" 40 "$columns" || fail "in: $(<text)" || return
	done
	assert_between "$(psym report "$@" | wc -L)" 40 120
}

@test "every event has its total, one warning and the top function's line in the first rows" {
	while IFS='|' read -r label event sample; do
		rm -rf psamp.data
		write_troubled "$event" "$sample"
		run -0 first_screen psym report
		echo "$output"
		grep -q "^$label " <<<"$output"
		assert_equal "$(grep -c '^warning:\|^note:' <<<"$output")" 1
		grep -A 2 '^Hottest functions' <<<"$output" | grep -E " $OWN +billing\.c:77"
		assert_fits
		assert_fits --callers
	done <<-EOF
		CPU|name=cpu|
		Wall|name=wall|activity=2
		Total|name=alloc unit=2 period=1000 values=token|values=1
		Total|name=page-faults unit=1 period=1|
	EOF
}

@test "the warning that puts most in doubt leads, and the others follow the tables" {
	write_troubled name=cpu
	run -0 first_screen psym report
	assert_contains "$output" "warning: 25.3% of stacks are incomplete"
	assert_contains "$output" "more below)"
	assert_lacks "$output" "PSAMP_MAX_SIZE"
	run -0 psym report
	assert_contains "${output#*Hottest path}" "1 sample was lost: the log reached PSAMP_MAX_SIZE"
	assert_contains "${output#*Hottest path}" "the timer engine was used"
	assert_lacks "${output#*Hottest path}" "stacks are incomplete"
}

@test "a probe's callers have the lines of their calls" {
	write_logs psamp.data <<-EOF
		log
		event name=malloc unit=1 period=1 values=bytes
		function name=$OWN language=3 file=/src/billing.c
		sample stack=main;$OWN@12;malloc count=30 values=24
		sample stack=main;$OWN@77;malloc count=70 values=4096
	EOF
	first_screen psym report | grep -E " $OWN +billing\.c:77"
	assert_fits
}

@test "system calls, deep callers and hostile names keep to the width" {
	synth_logs psamp.data samples=2000 stacks=100 processes=9 threads=9 depth=100 hostile=1
	assert_fits
	assert_fits --syscalls
	assert_fits --callers --depth 60
}

@test "a path that is longer than a row is wrapped, and a suggested command still runs" {
	folder=$(printf 'long%.0s' {1..16})
	write_logs "$folder" <<<$'log\nsample stack=main;work'
	echo damaged >"$folder/$(printf 'name%.0s' {1..40}).psamp"
	on_terminal 80 psym report "$folder" >text
	assert_contains "$(<text)" namename
	assert_between "$(wc -L <text)" 40 80
	assert_contains "$(bash -c "$(grep -A 1 -e --callers text)")" "Callers of work"
}

@test "an import has its module's name, and its machinery is charged to the importing line" {
	local machinery='py::<module>@3;py::_find_and_load@1'
	write_logs psamp.data <<-EOF
		log
		function name=py::_find_and_load file=<frozen%20importlib._bootstrap>
		function name=py::<module> file=/app/main.py
		sample stack=$machinery count=30
	EOF
	assert_equal "$(psym export --format folded)" "py::<module> 30000"
	first_screen psym report | grep -E '100\.0%.* py::<module> +main\.py:3'
	while read -r file name; do
		rm -r psamp.data
		write_logs psamp.data <<-EOF
			log
			function name=py::_find_and_load file=<frozen%20importlib._bootstrap>
			function name=py::<module> file=$file
			sample stack=py::_find_and_load@1;py::<module>@5
		EOF
		assert_equal "$(psym export --format folded)" "py::import $name 1000"
	done <<-EOF
		/venv/lib/python3.12/site-packages/torch/__init__.py torch
		/usr/lib/python3/dist-packages/torch/nn/functional.py torch.nn.functional
		/usr/lib/python3.11/json/decoder.py json.decoder
		/usr/lib/python3.11/importlib/__init__.py importlib
		<frozen%20os> os
		/app/settings.py settings
		/app/models/__init__.py models
	EOF
}
