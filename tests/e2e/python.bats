#!/usr/bin/env bats
# CPython's functions and lines under plain LD_PRELOAD. The soak has the other versions.
load ../support/common
load ../support/python

mapfile -t PYTHONS < <(pythons 3.9 debian 3.14)

@test "known shares of methods, generators, coroutines and callbacks are within 3 points" {
	for python in "${PYTHONS[@]}"; do
		assert_known_shares "$python"
	done
}

@test "a Python function has its file and language, and annotate gives its lines" {
	for python in "${PYTHONS[@]}"; do
		record_python deny_perf "$python" shares.py 0.8
		assert_report ".functions[] | select(.name == \"py::Parser.parse\") |
			.language == \"python\" and .file == \"$WORK/shares.py\""
		run -0 psym annotate py::Parser.parse
		grep -E ' (6|7|8)[0-9]\.[0-9].*# FIRST$' <<<"$output"
		grep -E ' (1|2|3)[0-9]\.[0-9].*# SECOND$' <<<"$output"
	done
}

@test "at 10,000 Hz, code that is made and freed harms nothing and gets no wrong name" {
	for python in "${PYTHONS[@]}"; do
		assert_survives_churn "$python" 1
	done
}

@test "native frames stand in order between Python's, in a thread without the GIL too" {
	for python in "${PYTHONS[@]}"; do
		record_python "$python" cases.py threads
		assert_python_share 'py::Thread.run;.*py::compress;.*deflate' 25 65
		assert_python_share '^_start;.*py::<module>;.*py::threads;.*py::spin;_PyEval_EvalFrameDefault' 25 65
	done
	record_python "$(pythons 3.14 debian | head -n 1)" shares.py 0.3
	assert_python_share '<lambda>;_PyEval_EvalFrameDefault;.*;py::größe_計;py::spin;_PyEval' 3 30
}

@test "a forked child has the functions that were entered before the fork" {
	for python in "${PYTHONS[@]}"; do
		record_python "$python" cases.py forks
		assert_python_share 'py::forks;.*py::in_parent;.*py::spin' 25 65
		assert_python_share 'py::forks;.*py::in_child;.*py::spin' 25 65
	done
}

@test "wall time names the Python functions of blocked threads" {
	for python in "${PYTHONS[@]}"; do
		record_python PSAMP_EVENT=wall "$python" cases.py waits
		assert_report '[.functions[] | select(.name == "py::nap" or .name == "py::Thread.join") |
			.total_seconds > 0.4] == [true, true]'
		assert_python_share 'py::Thread.run;.*py::nap;.*\[waiting\]' 5 60
	done
}

@test "allocations are charged to the Python function that made them" {
	for python in "${PYTHONS[@]}"; do
		record_python PSAMP_EVENT=alloc "$python" cases.py allocates
		assert_near "$(report_field '.functions[] | select(.name == "py::hoard").total_bytes')" \
			$((30 << 20)) 5
	done
}

@test "Python's names survive SIGKILL and a pack, and show in top" {
	run -137 record_python /usr/bin/python3 cases.py killed
	assert_python_share 'py::killed;py::spin' 70 100
	assert_contains "$(psym top --limit 0 --last 1h)" py::spin
	psym pack -o killed.pack
	rm -r psamp.data cases.py
	assert_python_share 'py::killed;py::spin' 70 100 killed.pack
}

@test "each segment of a rotating log names its Python functions" {
	record_python PSAMP_ROTATE=on PSAMP_MAX_SIZE=16K PSAMP_FREQ=10000 /usr/bin/python3 shares.py 1.5
	assert_report 'any(.notices[]; .code == "rotated") and all(.processes[]; .damage == null) and
		any(.functions[]; .name == "py::spin")'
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
		assert_python_share '^\[truncated\];(py::descend;)+py::spin;_PyEval' 60 100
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
