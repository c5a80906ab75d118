#!/usr/bin/env bats
# Python's frames on the versions that the tests leave out, in real programs, and beside py-spy.
#
# Needs: python3 conda:python=3.9@python3.9 conda:python=3.10@python3.10 conda:python=3.11@python3.11
# Needs: conda:python=3.12 conda:python=3.13@python3.13 conda:python=3.14@python3.14
# Needs: conda:python-freethreading=3.14 conda:python=3.12,flask,gunicorn,gevent,pandas@python-apps
# Long soak needs: conda:py-spy

load soak
load ../support/python

APPS=$CONDA/python-apps/bin
# shellcheck disable=SC2034 # for_each_python reads it
mapfile -t PYTHONS < <(pythons 3.9 3.10 3.11 3.12 3.13 3.14)

needs() {
	[[ -x $1 ]] || skip "$1 is not installed"
}

assert_python_quality() {
	assert_report '.complete_stacks >= 0.99'
	assert_python_share 'unread Python' 0 "${1:-1}"
	tally "$(report_field '"\(.samples) samples, \(100 * .complete_stacks)% complete"')," \
		"$(stack_share 'unread Python')% unread"
}

@test "known shares are within 3 points on every version, with either engine" {
	for_each_python assert_known_shares
	is_short || for_each_python assert_known_shares deny_perf
}

@test "every version has lines, threads, forks, waits and allocations, and names that last" {
	! is_short || does_not_apply "takes minutes"
	for check in lines threads forks waits allocations names_last rotation; do
		for_each_python "assert_python_$check"
	done
}

@test "every version survives code being made and freed at 10,000 Hz, with no wrong name" {
	for python in $(pythons 3.9 3.10 3.11 debian 3.12 3.13 3.14); do
		assert_survives_churn "$python" "$(is_short && echo 1 || echo 30)"
		tally "$("$python" -V): $(report_field .samples) samples, $(stack_share 'unread Python')% unread"
	done
}

@test "a free-threaded build runs unharmed, and the report says why it has no Python frames" {
	needs "$CONDA/python-freethreading/bin/python"
	assert_equal "$(record_python PSAMP_FREQ=10000 "$CONDA/python-freethreading/bin/python" churn.py 1)" ok
	assert_contains "$(psym report)" "(free-threaded) is a build that the recorder does not know"
	assert_python_share py:: 0 0
}

@test "gunicorn's workers have complete stacks down to a Flask view, also under gevent" {
	needs "$APPS/gunicorn"
	cp "$PROGRAMS/service.py" .
	for class in sync gthread gevent; do
		port=$(free_port)
		rm -rf psamp.data
		background env "HOME=$WORK" "LD_PRELOAD=$LIBPSAMP" "$APPS/gunicorn" -w 2 -k "$class" \
			-b "127.0.0.1:$port" service:app 2>gunicorn.log
		wait_until "$APPS/python" service.py "$port" 1
		"$APPS/python" service.py "$port" 400
		kill -TERM $!
		wait $!
		# Under gevent, up to about 1% of samples are unread.
		assert_python_quality "$([[ $class == *gevent* ]] && echo 3)"
		assert_python_share 'py::Flask.wsgi_app;.*py::orders;' 20 100
	done
}

@test "a pandas script has complete stacks through its extensions" {
	needs "$APPS/python"
	cp "$PROGRAMS/tables.py" .
	assert_equal "$(record_python "$APPS/python" tables.py)" 400000
	assert_python_quality
	assert_python_share 'py::summarise;.*map_infer.*;py::summarise.<locals>.<lambda>' 0.1 30
}

@test "each greenlet has a stack of its own" {
	needs "$APPS/python"
	cp "$PROGRAMS/greenlets.py" .
	assert_equal "$(record_python PSAMP_FREQ=10000 "$APPS/python" greenlets.py)" ok
	assert_python_quality
	assert_python_share 'py::light;py::work' 10 35
	assert_python_share 'py::heavy;.*py::work' 40 80
	assert_python_share 'py::(main|light);.*py::heavy|py::(main|heavy);.*py::light' 0 0
}

# spy_share NAME: the percentage of py-spy's stacks below `timed` that hold the function.
spy_share() {
	PART=$1 awk '{ all += $NF * /timed/ } index($0, ENVIRON["PART"] " (") { part += $NF }
		END { print 100 * part / all }' spy.txt
}

@test "shares agree with py-spy's within 3 points" {
	! is_short || does_not_apply "py-spy's own shares are off by more on a busy machine"
	spy=$CONDA/py-spy/bin/py-spy
	needs "$spy"
	record_python /usr/bin/python3 shares.py 4 >/dev/null
	# It fails if the program ends before it has noticed.
	"$spy" record --rate 500 --format raw -o spy.txt -- /usr/bin/python3 shares.py 4 || true
	whole=$(stack_share 'py::main.<locals>.timed')
	for name in __init__ parse numbers fetch größe_計; do
		ours=$(jq -n "$(stack_share "timed;.*[:.]$name;") * 100 / $whole")
		tally "$name: $ours% and $(spy_share "$name")%"
		assert_between "$ours - $(spy_share "$name")" -3 3
	done
}
