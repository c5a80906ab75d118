#!/usr/bin/env bats
# Processes of one name are told apart, but only where arguments may show.
#
# Core test

load ../support/common

processes_table() {
	psym report "$@" | sed -n '/^Processes/,/^$/p'
}

@test "processes of one name are told apart by the argument that differs" {
	write_logs psamp.data <<-'EOF'
		log pid=10 comm=cc1plus command=cc1plus%20-O2%20parser.cc%20-o%20/tmp/ccAAAAAA.s
		sample count=300
		log pid=11 comm=cc1plus command=cc1plus%20-O2%20lexer.cc%20-o%20/tmp/ccBBBBBB.s
		sample count=100
	EOF
	assert_contains "$(processes_table)" 'cc1plus parser.cc'
	assert_contains "$(processes_table)" 'cc1plus lexer.cc'
	psym report -o sent.txt
	assert_lacks "$(<sent.txt)" parser.cc
}

@test "a title shows in the terminal, and in files only with --arguments" {
	# shellcheck disable=SC2016 # the variables are Perl's
	preloaded perl -e 'for $role (qw(reader writer)) {
		fork or $0 = "pool: $role of hunter2", eval "1 while times < 0.3", exit } 1 while wait > 0'
	assert_contains "$(processes_table)" 'pool: reader of hunter2'
	assert_contains "$(processes_table)" 'pool: writer of hunter2'
	psym pack -o plain.pack
	psym pack --arguments -o whole.pack
	psym report -o sent.txt
	psym export -o sent.html
	assert_lacks "$(psym dump plain.pack; cat sent.txt sent.html)" hunter2
	assert_contains "$(processes_table whole.pack)" 'reader of hunter2'
}
