#!/usr/bin/env bats
# psym record -p
# Needs: bubblewrap java procps tmux conda:python=3.12
#
# Runs alone: its crowds of threads would preempt other tests' programs thousands of times a second.

load ../support/common
load ../support/image
load ../support/outside

@test "a running program gives whole stacks and right shares for the time that was asked" {
	background "${AS_USER[@]}" "$WORKLOADS/exact_time" 9999 10 5 5
	TARGET=$!
	wait_until grep -q exact_time "/proc/$TARGET/comm"
	run -0 as_user psym record -p "$TARGET" --duration 1s
	assert_contains "$output" "recorded 1 process"
	kill -0 "$TARGET"
	assert_report ".elapsed_seconds >= 1 and .complete_stacks >= 0.99 and (.processes[0]
		| .recorder == \"outside\" and .state == \"detached\" and .pid == $TARGET
		and (.command | endswith(\"exact_time 9999 10 5 5\")))"
	assert_share '^_start;.*main;hot' 38 62
	assert_lacks "$(psym report)" "only part of the run"
}

@test "each thread's user and system time are the kernel's, though it ends before psym looks" {
	record_attached split 400
	assert_report '.processes[0].state == "exited" and (.threads | INDEX(.name)
		| (.computer | .seconds > 0.39 and .seconds < 0.42 and .user_seconds > 0.36)
		and (.reader | .seconds > 0.39 and .seconds < 0.42 and .system_seconds > 0.36))'
	assert_share '^\[system\];' 44 56
}

@test "present children, later ones and an exec by a second thread are recorded" {
	record_attached family 200
	for function in old_child new_child after_exec; do
		assert_between "$(stack_seconds "^_start;.*;$function;compute")" 0.17 0.22
	done
	assert_report '(.processes | map(.state) | sort) == ["execed", "exited", "exited", "exited"]
		and .cpu_seconds > 0.59 and .cpu_seconds < 0.66'
	assert_contains "$(<psym.err)" "recorded 3 processes"
}

@test "a chain of execs that are shorter than a period adds up to the process's clock" {
	record_attached chain 600 100
	assert_near "$(report_field .seconds)" "$(report_field .cpu_seconds)" 1
	assert_near "$(report_field .seconds)" "$(tail -n 1 target.out)" 8
	assert_share ';chain;compute' 3 60
}

@test "1,000 threads are recorded, whatever the soft limit on descriptors" {
	LAUNCHER="prlimit --nofile=64:" record_attached crowd 1000 2
	assert_report '(.threads | length) >= 1000 and .seconds > 2 and .seconds < 2.5
		and .complete_stacks >= 0.99'
	assert_share ';member;compute' 35 100
}

# assert_briefs HOW N: each of N spends 0.15 ms in early and as much in late.
assert_briefs() {
	record_attached briefs "$1" "$2" 150
	local early late
	early=$(stack_seconds ';early') late=$(stack_seconds ';late')
	assert_between "($early + $late) / ($2 * 0.0003)" 0.45 1.25
	assert_between "$early / ($early + $late)" 0.3 0.7
	assert_near "$(report_field .seconds)" "$(report_field .cpu_seconds)" 3
}

@test "threads that are shorter than a period keep their time and their shares" {
	assert_briefs threads 8000
}

@test "forks that are shorter than a period keep their time and their shares" {
	assert_briefs forks 6000
}

@test "a pool of threads that each use less than a period keeps its time and its shares" {
	assert_briefs pool 2000
}

@test "when psym is suspended, the target is left with no short period" {
	touch go
	start_target "$WORKLOADS/outside" churn 9999999 100
	set -m
	"${AS_USER[@]}" psym record -p "$TARGET" 3>&- &
	RECORDER=$!
	set +m
	BACKGROUND_GROUPS+=("$RECORDER")
	event_count() { find "/proc/$RECORDER/fd" -lname '*perf_event*' | wc -l; }
	has_more_events_than() { (($(event_count) > $1)); }
	wait_until assert_share ';brief;compute' 20 100
	kill -TSTP "$RECORDER"
	wait_until grep -q '^State:.T' "/proc/$RECORDER/status"
	count=$(event_count)
	kill -CONT "$RECORDER"
	wait_until has_more_events_than "$count"
}

@test "threads that start while psym attaches are counted once" {
	touch go
	start_target "$WORKLOADS/outside" churn 99999 5000
	attach
	wait_until assert_report '.seconds > 0.5'
	kill -INT "$RECORDER" || kill "$RECORDER"
	wait "$RECORDER"
	assert_near "$(report_field .seconds)" "$(report_field .cpu_seconds)" 3
	assert_report '[.threads[] | select(.tid != .pid).seconds] | sort | .[length / 2 | floor] < 0.007'
}

@test "the target gets no signal and is never stopped, even when psym is killed" {
	touch go
	start_target "$WORKLOADS/outside" sleeper
	attach -F 10000
	wait_until assert_report '.samples > 500'
	kill -KILL "$RECORDER"
	wait "$RECORDER" || true
	touch end
	wait "$TARGET"
	assert_share ';sleeper;compute' 50 100
}

@test "a stack beyond the copy is truncated, and one within it is whole" {
	record_attached deep 40 150
	assert_report '.complete_stacks >= 0.99'
	rm -r go psamp.data
	record_attached deep 100 150
	assert_share '^\[truncated\];deep;compute' 85 100
	assert_report 'any(.notices[]; .code == "outside-stacks")'
}

@test "a brief deep stack after seconds of shallow ones is whole" {
	start_target "$WORKLOADS/outside" burst 40 15 2500
	attach -F 500
	touch go
	wait "$RECORDER"
	assert_share '^_start;.*;burst;deep;compute' 0.1 1.5
	assert_share '^\[truncated\]' 0 0
}

@test "work that repeats at the sampling rate keeps its shares" {
	start_target "$WORKLOADS/outside" paced 1000 700
	attach -F 1000
	touch go
	wait "$RECORDER"
	assert_share ';early' 62 84
	assert_report '.events[0] | .total / .samples | . > 0.001005 and . < 0.001025'
}

@test "a library that takes an unloaded one's place gets its own names" {
	for name in red tan; do
		echo "__attribute__((noipa)) void $name(void) { for (volatile int i = 0; i < 99999;) i++; }
			void work(void) { $name(); $name(); }" | gcc -O2 -shared -fPIC -x c - -o "$name.so"
	done
	record_attached plugins ./red.so ./tan.so 200
	rm ./*.so
	assert_share ';plugins;(work;)?red$' 40 55
	assert_share ';plugins;(work;)?tan$' 40 55
}

@test "a program and a library that were replaced still give whole stacks" {
	cp "$WORKLOADS/outside" "$(ldd "$WORKLOADS/outside" | awk '/libc.so/ { print $3 }')" .
	start_target LD_LIBRARY_PATH=. ./outside deep 1 200
	rm outside libc.so.6
	cp /bin/true outside
	attach
	touch go
	wait "$RECORDER"
	assert_share '^_start;.*main;deep;compute' 90 100
}

@test "a process in a container is named from its own root and its own perf map" {
	need_namespaces
	add_to_image image "$WORKLOADS/outside"
	install -d -m 777 out
	start_target bwrap --unshare-user --unshare-pid --as-pid-1 --die-with-parent --ro-bind image / \
		--tmpfs /tmp --bind out /out --chdir /out /app/outside generated 300
	TARGET=$(pgrep -P "$TARGET")
	attach
	touch out/go
	wait "$RECORDER"
	rm -r image
	assert_report ".processes | map(.pid) == [$TARGET]"
	assert_share '^_start;.*main;generated;made_at_run_time;compute' 80 100
}

@test "a running JVM has its methods' names with no flags" {
	cat >Busy.java <<-'EOF'
		public class Busy {
			static long sum;
			static void addUp() { for (int i = 0; i < 1000000; i++) sum = sum * 31 + i; }
			public static void main(String[] words) { System.out.println("ready"); for (;;) addUp(); }
		}
	EOF
	javac Busy.java
	start_target "$(command -v java)" -XX:-UsePerfData Busy
	attach
	wait_until assert_report '.samples > 300'
	assert_share ';Busy.main[^;]*;Busy.addUp' 80 100
}

@test "Python has the names of its perf map, and without one a note" {
	script=$'def add_up(): return sum(range(9999))\nprint("ready", flush=True)\nwhile 1: add_up()'
	[[ -x $CONDA/python/bin/python3 ]] || skip "conda-forge's Python 3.12 is not installed"
	AS_USER=(env)
	start_target "$CONDA/python/bin/python3" -X perf -c "$script"
	attach
	wait_until assert_report '.samples > 200'
	rm "/tmp/perf-$TARGET.map"
	kill "$TARGET"
	wait "$RECORDER"
	assert_report '.complete_stacks >= 0.99'
	assert_share 'py::<module>;py::add_up' 80 100
	rm -r psamp.data
	start_target "$CONDA/python/bin/python3" -c "$script"
	attach
	wait_until assert_report 'any(.notices[]; .code == "python" and (.remedy | test("-X perf")))'
}

@test "samples that psym was too late for are counted, and do not pass for system time" {
	start_target "$WORKLOADS/outside" deep 1 500
	attach
	kill -STOP "$RECORDER"
	touch go
	wait "$TARGET"
	kill -CONT "$RECORDER"
	wait "$RECORDER"
	# The kernel can no longer tell its count once the ring has no room even for that.
	assert_report '.lost > 0 and .system_seconds < 0.05 and .seconds > 0.49 and .samples < 300
		and .coverage.causes[0].cause == "lost" and .coverage.causes[0].seconds + .samples / 1000 > 0.44'
}

@test "with no allowance of locked memory, the kernel's share is enough" {
	LAUNCHER="prlimit --memlock=0" record_attached deep 1 200
	assert_share ';deep;compute' 50 100
}

@test "ids may come as pidof and pgrep print them, twice, or as a thread's" {
	start_target "$WORKLOADS/outside" split 1
	first=$TARGET
	start_target "$WORKLOADS/outside" split 1
	thread=$(find "/proc/$TARGET/task" -mindepth 1 -maxdepth 1 ! -name "$TARGET" -printf %f)
	for ids in "$first,$TARGET" "$first $TARGET" "$first"$'\r\n'"$thread, $first"$'\n'; do
		as_user psym record -q -p "$ids" --duration 1ms
		assert_report "(.processes | map(.pid) | sort) == ([$first, $TARGET] | sort)"
	done
}

@test "each refusal names its cause and a remedy, and leaves no recording" {
	start_target "$WORKLOADS/outside" crowd 50 1
	run -2 psym record -p nginx
	assert_contains "$output" "'nginx' is no process id"
	run -2 psym record -p ""
	assert_contains "$output" "pidof or pgrep"
	run -2 psym record -p "$TARGET" sleep 5
	assert_contains "$output" "--duration"
	run -125 psym record -p "$TARGET" -e wall
	assert_contains "$output" "needs the preloaded recorder"
	run -125 psym record -p 2147483647
	assert_contains "$output" "there is no process 2147483647"
	for how in "" --kill; do
		run -125 as_user deny_perf $how psym record -p "$TARGET"
		assert_contains "$output" "a seccomp filter refuses perf events"
		assert_contains "$output" "psym record -- CMD"
	done
	run -125 as_user prlimit --nofile=64 psym record -p "$TARGET"
	assert_contains "$output" "has 51, and ulimit -Hn allows 64"
	[[ ! -e psamp.data ]]
}

@test "another user's process is refused, and doctor says so beforehand" {
	((EUID == 0)) || does_not_apply "it takes root to start a process of another user"
	background sleep 100
	run -125 as_user psym record -p "$!"
	assert_contains "$output" "it belongs to user 0"
	run -1 as_user psym doctor -p "$!"
	assert_contains "$output" "it belongs to user 0"
	run -0 psym doctor -p "$!"
	run -1 deny_perf psym doctor -p "$!"
}

@test "a terminal shows progress, and Ctrl-C ends the recording" {
	touch go
	start_target "$WORKLOADS/outside" sleeper
	terminal() { tmux -S tmux.socket "$@"; }
	shows() { terminal capture-pane -p | grep -E "$1"; }
	terminal new-session -d "${AS_USER[*]} psym record -p $TARGET; echo status \$?; sleep 60" 3>&-
	BACKGROUND_GROUPS+=("$(terminal display -p '#{pane_pid}')")
	wait_until shows 'recording 1 process: [0-9]+ s, [1-9][0-9,]* samples'
	terminal send-keys C-c
	wait_until shows 'status 0'
	shows '^psym: recorded 1 process'
}
