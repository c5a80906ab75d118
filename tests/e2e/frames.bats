#!/usr/bin/env bats
# --frames, and the overview of a program in Python, Java or JavaScript.
#
# Core test
load ../support/common

# A method that calls native code, which calls back; and a thread that runs no Java.
write_mixed() {
	write_logs psamp.data <<-EOF
		log
		function name=App.main language=3 file=App.java
		function name=App.zip language=3 file=App.java
		function name=App.visit language=3 file=App.java
		sample stack=start;JavaMain;App.main@3 count=1
		sample stack=start;JavaMain;App.main@4;App.zip@9;zip;deflate count=40
		sample stack=start;JavaMain;App.main@4;App.zip@9;zip;write activity=1 syscall=1 count=8
		sample stack=start;JavaMain;App.main@4;App.zip@9;zip;JavaCalls::call;App.visit@20 count=16
		sample stack=start;collect count=4
	EOF
}

folded() {
	psym export --format folded "$@" | sort
}

@test "each choice of frames keeps all the time, and gives it to the nearest frame shown" {
	write_mixed
	assert_equal "$(folded --frames language)" "$(sort <<-EOF
		App.main 1000
		App.main;App.zip 40000
		App.main;App.zip;App.visit 16000
		App.main;App.zip;[system];[syscall write] 8000
		start;collect 4000
	EOF
	)"
	assert_equal "$(folded --frames Native)" "$(sort <<-EOF
		start;JavaMain 1000
		start;JavaMain;zip;JavaCalls::call 16000
		start;JavaMain;zip;deflate 40000
		start;JavaMain;zip;write;[system];[syscall write] 8000
		start;collect 4000
	EOF
	)"
	assert_contains "$(folded --frames all)" "start;JavaMain;App.main;App.zip;zip;JavaCalls::call;App.visit 16000"
	assert_contains "$(folded)" "start;App.main;App.zip;zip;App.visit 16000"
	run -2 psym report --frames java
	assert_contains "$output" "language, native or all"
}

@test "filters see every frame, and a function in focus is never hidden" {
	write_mixed
	assert_equal "$(folded --focus JavaCalls::call)" "start;App.main;App.zip;zip;JavaCalls::call;App.visit 16000"
	assert_equal "$(folded --frames language --focus deflate)" "App.main;App.zip;deflate 40000"
	assert_equal "$(folded --frames native --ignore App.main)" "start;collect 4000"
}

@test "the overview leads with the program's functions, and names the native one that has the time" {
	write_mixed
	psym report >overview
	grep -A2 'Hottest functions' overview | grep -E '58\.0%.*11\.6%.* App\.zip +App\.java:9 +deflate 83%'
	assert_equal "$(sed -n '/Hottest path/,/^$/p' overview | grep -o 'App\.[mz][a-z]*\|start' | xargs)" "App.main App.zip"
	grep -A2 'Hottest native functions' overview | grep -E '58\.0%.* deflate'
	grep 'psym annotate App.zip' overview
	psym report --frames all | grep -A2 'Hottest functions' | grep -E '58\.0%.* deflate$'
}

@test "a native profile is the same under every choice" {
	write_logs psamp.data <<<$'log\nsample stack=main;JavaMain;work count=3'
	for frames in language native all; do
		assert_equal "$(folded --frames "$frames")" "main;JavaMain;work 3000"
	done
}

@test "the report says that Perl shows only as its interpreter" {
	# shellcheck disable=SC2016 # Perl's variables
	psym record -q perl -e '$sum += $_ for 1 .. 5e6'
	assert_contains "$(psym report)" "not the program's Perl functions"
}
