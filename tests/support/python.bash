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
		[numbers]='py::main.<locals>.<lambda>;.*py::numbers;.*py::spin'
		[fetch]='py::BaseEventLoop.run_forever;.*py::Handle._run;.*py::handle;.*py::fetch;.*py::spin'
		[key]='py::main.<locals>.<lambda>;.*;py::größe_計;.*py::spin'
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
	assert_equal "$(record_python PSAMP_FREQ=10000 "$1" churn.py "$2")" ok
	assert_python_share 'py::churn;.*py::top[0-9]+' 10 100
	assert_python_share 'unread Python' 0 1
	psym export --format folded --names-only >stacks
	! grep -m 3 -P 'py::[^;]*[a-z](\d{6})[.;].*py::[^;]*[a-z](?!\1)\d{6}[.; ]' stacks ||
		fail "a stack has names of two rounds on $1"
	! psym dump --json | jq -r 'select(.kind == "function") | "\(.name) \(.file)"' |
		grep -m 3 -P '[a-z](\d{6})\S* round(?!\1)' || fail "a function has another's file on $1"
}
