#!/usr/bin/env bats
# CPython's functions and lines under plain LD_PRELOAD. The soak has the other versions.
#
# Needs: python3 conda:python=3.9@python3.9 conda:python=3.12 conda:python=3.14@python3.14
load ../support/common
load ../support/python

# shellcheck disable=SC2034 # for_each_python reads it
mapfile -t PYTHONS < <(pythons 3.9 debian 3.14)

@test "known shares of methods, generators, coroutines and callbacks are within 3 points" {
	for_each_python assert_known_shares
}

@test "a Python function has its file and language, and annotate gives its lines" {
	for_each_python assert_python_lines
}

@test "at 10,000 Hz, code that is made and freed harms nothing and gets no wrong name" {
	for_each_python assert_survives_churn 1
}

@test "native frames stand in order between Python's, in a thread without the GIL too" {
	for_each_python assert_python_threads
	record_python "$(pythons 3.14 debian | head -n 1)" shares.py 0.3
	assert_python_share '<lambda>[^;]*;_PyEval_EvalFrameDefault;.*;py::größe_計;py::spin;_PyEval' 3 30 --frames all
}

@test "a forked child has the functions that were entered before the fork" {
	for_each_python assert_python_forks
}

@test "wall time names the Python functions of blocked threads" {
	for_each_python assert_python_waits
}

@test "allocations are charged to the Python function that made them" {
	for_each_python assert_python_allocations
}

@test "Python's names survive SIGKILL and a pack, and show in top" {
	assert_python_names_last /usr/bin/python3
}

@test "each segment of a rotating log names its Python functions" {
	assert_python_rotation /usr/bin/python3
}

@test "psym record leaves deep recursion on a small stack as it is" {
	cp "$ROOT/tests/workloads/python/cases.py" .
	for python in $(pythons debian 3.12 3.14); do
		psym record -q -- "$python" cases.py small_stack
		assert_python_share 'py::Thread.run;.*py::descend;py::descend;py::spin' 60 100
	done
	run -1 psym record -q printenv PYTHONPERFSUPPORT
}

@test "a Python stack beyond the limit keeps its innermost frames, and is marked as truncated" {
	for python in $(pythons debian 3.14); do
		record_python "$python" cases.py too_deep
		assert_python_share '^\[truncated\];(py::descend;)+py::spin;_PyEval' 60 100 --frames all
	done
}

@test "with -X perf each Python function still shows once" {
	python=$(pythons 3.12)
	[[ $python ]] || skip "conda-forge's Python 3.12 is not installed"
	record_python "$python" -X perf cases.py forks
	report_field '"/tmp/perf-\(.processes[].pid).map"' | xargs rm -f
	assert_python_share 'py::forks;.*py::in_child;.*py::spin' 25 65
	assert_python_share 'py::forks;.*py::forks;' 0 0
}

@test "the report names an interpreter that it cannot read, and counts frames that it could not" {
	write_logs psamp.data <<-EOF
		log cpu_ms=1000
		runtime name=CPython%203.99.0 status=1
		sample stack=main;work count=950
		sample stack=main;@1;work count=50
	EOF
	run -0 psym report
	assert_contains "$output" "CPython 3.99.0 is a version that the recorder does not know"
	assert_contains "$output" "5.0% of stacks lack Python frames"
}

@test "an interpreter of an unknown version or build runs unharmed, and is reported" {
	cat >fake.c <<-EOF
		#include <time.h>
		const unsigned long Py_Version = VERSION, PyCode_Type[8];
		void PyEval_EvalCode(void) { while (clock() < CLOCKS_PER_SEC / 10); }
		int main(void) { PyEval_EvalCode(); }
	EOF
	for expected in "0x036300f0 3.99.0 is a version" "0x030d01f0 3.13.1 is a build"; do
		gcc -rdynamic "-DVERSION=${expected%% *}" fake.c -o fake
		preloaded ./fake
		assert_contains "$(psym report)" "CPython ${expected#* }"
	done
}

@test "with wall, os.fork warns of the program's threads but not of ours" {
	local python program='
import os, sys, threading, time
if sys.argv[1:]:
    threading.Thread(target=time.sleep, args=(99,), daemon=True).start()
if not os.fork():
    os._exit(0)
time.sleep(0.5)'
	for python in $(pythons 3.12 3.14); do
		run -0 record_python PSAMP_EVENT=wall "$python" -W always -c "$program"
		assert_equal "$output" ""
		assert_python_share 'py::<module>;.*sleep' 5 100
		run -0 record_python PSAMP_EVENT=wall "$python" -W always -c "$program" threaded
		assert_contains "$output" multi-threaded
	done
}
