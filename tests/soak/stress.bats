#!/usr/bin/env bats
# stress-ng's stressors check their own results. Those that pass bare must pass recorded.
#
# Needs: stress-ng

load soak

# The limits keep the stressors from taking the whole machine.
STRESS=(timeout -k 5 60 stress-ng --verify --oomable --metrics-brief --clone-max 64 --zombie-max 64
	--pthread-max 64 --mmap-bytes 2M --mremap-bytes 1M)

# works STRESSOR PREFIX...: it must also have done something, because a skipped one succeeds.
works() {
	local duration
	# The second is for a machine so busy that the first went by unused.
	for duration in "$seconds" 10; do
		"${@:2}" "${STRESS[@]}" "--$1" 1 --timeout "$duration" >stress.log 2>&1 || return
		awk -v name="$1" '$4 == name && $5 + 0 > 0 { n++ } END { exit !n }' stress.log && return
	done
}

compare_stressors() {
	local stressor configuration compared=0 left_out=() seconds=2
	if is_short; then
		set -- "${@:1:3}"
		seconds=1
	fi
	for stressor; do
		if ! works "$stressor" as_user; then
			left_out+=("$stressor")
			continue
		fi
		for configuration in "${CONFIGURATIONS[@]}"; do
			works "$stressor" recorded "$configuration" ||
				fail "$stressor under \"$configuration\": $(tail -n 20 stress.log)"
		done
		compared=$((compared + 1))
	done
	tally "$compared stressors in ${#CONFIGURATIONS[@]} configurations;" \
		"left out because they do not work bare: ${left_out[*]:-none}"
	((compared > 0))
}

@test "stress-ng's signal stressors pass recorded" {
	compare_stressors signal sigq signest sigabrt sigchld sigfd sigfpe sigio sigpending sigpipe \
		sigrt sigsegv sigsuspend sigtrap alarm itimer timer
}

@test "stress-ng's process stressors pass recorded" {
	compare_stressors fork vfork exec clone spawn daemon zombie wait session
}

@test "stress-ng's thread stressors pass recorded" {
	compare_stressors pthread exit-group context mutex futex longjmp nanosleep
}

@test "stress-ng's memory stressors pass recorded" {
	compare_stressors mmap mremap dynlib mmapaddr mmapfixed mprotect stackmmap
}
