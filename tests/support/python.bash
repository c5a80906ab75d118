# For tests of Python's frames: `load ../support/python`, after common.

# pythons VERSION...: prints the path of each that is installed. "debian" is the system's.
pythons() {
	local version path
	for version; do
		path=$CONDA/python$version/bin/python
		[[ $version == debian ]] && path=/usr/bin/python3
		[[ $version == 3.12 ]] && path=$CONDA/python/bin/python
		[[ ! -x $path ]] || echo "$path"
	done
}

# for_each_python CHECK [ARG]...: runs CHECK PYTHON [ARG]... for each of $PYTHONS.
for_each_python() {
	local python
	for python in "${PYTHONS[@]}"; do
		echo "on $python:"
		"$1" "$python" "${@:2}"
	done
}

# record_python [NAME=VALUE]... [LAUNCHER] PYTHON [ARG]...: records into a new ./psamp.data, beside
# copies of the workloads. It has no privileges if the checkout can be read without them.
record_python() {
	local user=("${AS_USER[@]}")
	as_user test -x "$ROOT/tests" || user=(env)
	rm -rf psamp.data
	cp "$ROOT"/tests/workloads/python/*.py .
	"${user[@]}" env "LD_PRELOAD=$LIBPSAMP" "$@"
}

# assert_python_share REGEX LOW HIGH [ARG]...: as assert_share, without reading debug files.
assert_python_share() {
	assert_share "$@" --names-only
}

# assert_known_shares PYTHON [LAUNCHER]: shares.py's parts are within 3 points of its own clock's.
assert_known_shares() {
	local part all share whole
	local -A stacks=(
		[init]='timed;.*py::Parser.__init__;.*py::spin'
		[parse]='timed;.*py::Parser.parse;.*py::spin'
		[numbers]='py::main.<locals>.<lambda>[^;]*;.*py::numbers;.*py::spin'
		[fetch]='py::BaseEventLoop.run_forever;.*py::Handle._run;.*py::handle;.*py::fetch;.*py::spin'
		[key]='py::main.<locals>.<lambda>[^;]*;.*;py::größe_計;.*py::spin'
	)
	all=$(record_python "${2:-env}" "$1" shares.py 1.2)
	whole=$(stack_share 'py::main;.*py::main.<locals>.timed' --names-only)
	assert_between "$whole" 70 100
	for part in "${!stacks[@]}"; do
		share="$(stack_share "${stacks[$part]}" --names-only) * 100 / $whole"
		assert_between "$share - $(jq ".$part" <<<"$all")" -3 3 || fail "for $part on $1" || return
	done
	assert_report '.complete_stacks >= 0.99' --names-only
}

# assert_survives_churn PYTHON SECONDS: at 10,000 Hz it is unharmed, and no name is wrong.
assert_survives_churn() {
	assert_equal "$(record_python PSAMP_FREQ=10000 PSAMP_ENGINE=perf "$1" churn.py "$2")" ok
	assert_python_share 'py::churn;.*py::top[0-9]+' 10 100
	assert_python_share 'unread Python' 0 1
	psym export --format folded --names-only >stacks
	! grep -m 3 -P 'py::[^;]*[a-z](\d{6})[.;].*py::[^;]*[a-z](?!\1)\d{6}[.; ]' stacks ||
		fail "a stack has names of two rounds on $1"
	! psym dump --json | jq -r 'select(.kind == "function") | "\(.name) \(.file)"' |
		grep -m 3 -P '[a-z](\d{6})\S* round(?!\1)' || fail "a function has another's file on $1"
}

assert_python_lines() {
	record_python deny_perf "$1" shares.py 2.5
	assert_report ".functions[] | select(.name == \"py::Parser.parse\") |
		.language == \"python\" and .file == \"$WORK/shares.py\""
	psym annotate py::Parser.parse >lines
	grep -E ' (6|7|8)[0-9]\.[0-9].*# FIRST$' lines
	grep -E ' (1|2|3)[0-9]\.[0-9].*# SECOND$' lines
}

assert_python_threads() {
	record_python "$1" cases.py threads
	assert_python_share 'py::Thread.run;.*py::compress;.*deflate' 25 65
	assert_python_share '^_start;.*py::<module>;.*py::threads;.*py::spin;_PyEval_EvalFrameDefault' \
		25 65 --frames all
}

assert_python_forks() {
	record_python "$1" cases.py forks
	assert_python_share 'py::forks;.*py::in_parent;.*py::spin' 25 65
	assert_python_share 'py::forks;.*py::in_child;.*py::spin' 25 65
}

assert_python_waits() {
	record_python PSAMP_EVENT=wall "$1" cases.py waits
	assert_report '[.functions[] | select(.name == "py::nap" or .name == "py::Thread.join") |
		.total_seconds > 0.4] == [true, true]'
	assert_python_share 'py::Thread.run;.*py::nap;.*\[waiting\]' 5 60
}

assert_python_allocations() {
	record_python PSAMP_EVENT=alloc "$1" cases.py allocates
	assert_near "$(report_field '.functions[] | select(.name == "py::hoard").total_bytes')" \
		$((30 << 20)) 5
}

assert_python_names_last() {
	run -137 record_python "$1" cases.py killed
	assert_python_share 'py::killed;py::spin' 70 100
	assert_contains "$(psym top --limit 0 --last 1h)" py::spin
	psym pack -o killed.pack
	rm -r psamp.data cases.py
	assert_python_share 'py::killed;py::spin' 70 100 killed.pack
}

assert_python_rotation() {
	record_python PSAMP_ROTATE=on PSAMP_MAX_SIZE=16K PSAMP_FREQ=10000 "$1" shares.py 1.5
	assert_report 'any(.notices[]; .code == "rotated") and all(.processes[]; .damage == null) and
		any(.functions[]; .name == "py::spin")'
}
