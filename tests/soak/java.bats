#!/usr/bin/env bats
# Java's frames on every version that conda-forge has, and with every garbage collector.
#
# Needs: java conda:openjdk=21@openjdk21
# Long soak needs: conda:openjdk=11@openjdk11 conda:openjdk=17@openjdk17 conda:openjdk=20@openjdk20
# Long soak needs: conda:openjdk=22@openjdk22 conda:openjdk=23@openjdk23 conda:openjdk=24@openjdk24
# Long soak needs: conda:openjdk=25@openjdk25

load soak
load ../support/java

if is_short; then
	mapfile -t JAVAS < <(javas 21)
else
	mapfile -t JAVAS < <(javas 11 17 20 21 22 23 24 25)
fi

setup_file() {
	compile_java_workloads
}

version_of() {
	"$1" --version | head -n 1
}

@test "known shares are within 3 points on every version" {
	for java in "${JAVAS[@]}"; do
		assert_java_shares "$java" 2 >worst
		tally "$(version_of "$java"): off by $(<worst) points at most"
	done
}

@test "every version survives class unloading at 10,000 Hz, with no wrong name" {
	for java in "${JAVAS[@]}"; do
		assert_survives_unloading "$java" "$(is_short && echo 1 || echo 10)"
	done
}

@test "so it does with each collector, in the interpreter too" {
	for java in "$(javas system)" "${JAVAS[-1]}"; do
		for collector in Serial Parallel G1 Z Shenandoah; do
			assert_survives_unloading "$java" 1 "-XX:+Use${collector}GC" \
				-XX:+ExplicitGCInvokesConcurrent -XX:CompileCommand=quiet \
				'-XX:CompileCommand=exclude,*::top*' || fail "with $collector"
		done
	done
}

@test "no version's ways of calling skip or double a frame" {
	for java in "${JAVAS[@]}"; do
		assert_calls_are_in_order "$java" "$(is_short && echo 1 || echo 5)"
	done
}

@test "98% of javac's stacks are complete on every version" {
	for java in "${JAVAS[@]}"; do
		assert_javac_is_whole "$java" "$(is_short && echo 0 || echo 10)"
		tally "$(version_of "$java"): $(<whole)% complete"
	done
}

@test "ten minutes of javac at 10,000 Hz end as they do bare" {
	! is_short || does_not_apply "it takes ten minutes"
	assert_javac_is_whole "${JAVAS[-1]}" 600
	tally "$(report_field .samples --names-only) samples, $(<whole)% complete"
}
