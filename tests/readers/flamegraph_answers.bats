#!/usr/bin/env bats
# The page opens on the answer that psym report or psym diff gives.
#
# Needs: chromium node-modules python3
load ../support/common
load ../support/browser

setup_file() {
	start_browser
}

teardown_file() {
	stop_browser
}

# assert_leads STEP FUNCTION [ARG]...: it has the first row of the page, and of that report.
assert_leads() {
	assert_equal "$(seen "$1" '.rows[0].Function')" "$2"
	assert_contains "$(psym report "${@:3}" | grep -m1 -E '^ +[0-9.]+ (s|[kM]B) .*[0-9]%.* [a-z]')" " $2"
}

# `load` holds most of the peak, at 151 ms. `churn` allocates more, also around the peak.
allocations() {
	awk 'BEGIN {
		print "log\nevent id=0 name=cpu\nevent id=1 name=alloc unit=2 period=1000 values=token"
		print "sample stack=main;leak event=1 weight=2000 values=1001"
		print "sample stack=main;load event=1 weight=9000 values=1002"
		for (ms = 3; ms <= 300; ms += 2) {
			print "sample stack=main;compute"
			print "sample stack=main;churn event=1 weight=" (ms == 151 ? 900 : 800) " values=" ms
			print "free event=1 token=" ms " at_ms=" ms + 2
			if (ms == 201) print "free event=1 token=1002 at_ms=" ms + 2
		}
	}' | write_logs psamp.data
}

@test "one page has every event, and shows what held the peak" {
	allocations
	psym export -o flame.html
	browse flame.html choose=event,allocated 'click=#show-peak' choose=event,still reload back back back
	assert_seen 0 '.events == ["cpu", "alloc", "alloc-live", "alloc-peak"] and .["peak-text"] == null'
	assert_seen 0 '.rows[0].Function == "compute"'
	assert_seen 1 '.rows[0].Function == "churn" and (.["peak-text"] | contains("at most 11.9 MB"))'
	assert_seen 2 '[.rows[:3][] | .Function, .Self] == ["load", "9.0 MB", "leak", "2.0 MB", "churn", "900.0 kB"]'
	assert_seen 4 '[.rows[].Function] == ["leak", "main"] and (.summary | startswith("alloc-live: 2.0 MB"))'
	assert_seen 7 '.rows[0].Function == "compute"'
}

@test "-e chooses the first event, and another one keeps the choices that it can" {
	allocations
	psym export -e alloc-peak -o flame.html
	browse flame.html 'address=event=alloc&range=0.1s-0.2s' 'click=#show-peak' zoom=0.1,2 choose=event,cpu reload
	assert_seen 0 '.rows[0].Function == "load"'
	assert_seen 1 '[.rows[].Function] == ["churn", "main"]'
	assert_seen 2 '.rows[0].Function == "load" and .range == "0.1s to 0.2s"'
	assert_seen 3 '.zoom == "Zoom: load"'
	assert_seen 5 '.range == "0.1s to 0.2s" and .misfit == null and row("compute").Self == "0.050 s"'

	run -0 psym export --focus compute -o part.html
	assert_contains "$output" "the page lacks alloc"
}

@test "a page that leaves out short-lived blocks keeps those that held each peak" {
	awk 'BEGIN {
		print "log\nevent id=0 name=alloc unit=2 period=1000 values=token"
		for (i = 1; i <= 210000; i++) {
			name = i == 50123 ? "spike weight=900" : i == 150123 ? "bump weight=70" : "scratch"
			print "sample stack=main;" name " values=" i "\nfree token=" i " at_ms=" i + 1
		}
	}' | write_logs psamp.data
	psym export -o flame.html
	(($(stat -c %s flame.html) < 200000))
	browse flame.html 'click=#show-peak' 'address=event=alloc-peak&range=100s-200s'
	assert_seen 1 '.rows[0] | .Function == "spike" and .Self == "900.0 kB"'
	assert_seen 2 '.rows[0] | .Function == "bump" and .Self == "70.0 kB"'
}

@test "time in the kernel counts for the function that caused it, as in the report" {
	write_logs psamp.data <<-'END'
		log
		sample stack=main;compute count=300
		sample stack=main;save count=100
		sample stack=main;save count=350 activity=1 syscall=1
	END
	psym export -o flame.html
	browse flame.html search=syscall
	assert_leads 0 save
	assert_seen 0 '[.rows[].Function] == ["save", "compute", "main"]'
	assert_seen 0 'row("save") | .["Self + system"] == "0.450 s" and .Self == "0.100 s"'
	assert_seen 1 '[.rows[].Function] == ["[syscall write]"]'
}

@test "the program's language leads, as in the report" {
	write_logs psamp.data <<-'END'
		log
		function name=encode file=app.py
		function name=parse file=app.py
		sample stack=main;encode@1;deflate count=300
		sample stack=main;encode@2;crc count=200
		sample stack=main;parse@5;scan count=400
	END
	psym export -o flame.html
	psym export --frames native -o native.html
	psym export --fold crc -o folded.html
	browse flame.html other=native.html other=folded.html 'choose=frames,and native'
	assert_leads 0 encode
	assert_leads 1 scan --frames native
	assert_leads 2 encode --fold crc
	assert_seen 3 '.rows[0].Function == "scan"'
}

@test "idle waits are set apart, as in the report, until they or their thread are asked for" {
	write_logs psamp.data <<-'END'
		log end_ms=1000
		event name=wall
		thread id=1 tid=101 name=listener
		sample stack=main;compute count=300
		sample stack=main;query activity=3 syscall=0 weight=700 step_ms=700
		sample stack=listen;accept activity=3 syscall=43 weight=1000 step_ms=1000 thread=1
	END
	psym export -o flame.html
	psym export --thread listener --thread app -o named.html
	browse flame.html 'click=#idle' reload key=Escape choose=thread,listener \
		'address=range=0.5s-0.75s' address= other=named.html
	assert_seen 0 '.rows[0].Function == "query" and all(.rows[].Function; . != "accept")'
	assert_seen 0 '.idle == "Idle waits left out: 1.000 s" and (.summary | startswith("wall: 1.000 s of 2.000 s"))'
	assert_contains "$(psym report)" "Idle: 1.000 s"
	assert_seen 2 '.rows[0].Function == "accept" and .idle == "Idle waits counted"'
	assert_seen 3 '.rows[0].Function == "query"'
	assert_seen 4 '.rows[0].Function == "accept"'
	assert_seen 5 '.idle == "Idle waits left out: 0.250 s"'
	assert_seen 7 '.rows[0].Function == "accept"'
}

@test "after an exec a thread is still one, and it and its process have the new name" {
	write_logs psamp.data <<-'END'
		log pid=100 comm=launcher state=2
		sample stack=start count=300
		log pid=100 comm=app start_ms=300
		sample stack=main count=100
		log pid=100 comm=stranger start_ms=900
		sample stack=other count=50
	END
	psym export -o flame.html
	browse flame.html choose=thread,app
	assert_seen 0 '.title == "app" and .processes[1:] == ["app 100 · 0.400 s", "stranger 100 · 0.050 s"]'
	assert_seen 0 '.threads[1:] == .processes[1:]'
	assert_seen 1 '[.rows[].Function] == ["start", "main"]'
}

# side DIR RUN CAUSE HOT: HOT ms in one function of three, and time that has no stack for that cause.
side() {
	write_logs "$1" <<-END
		log run=$2 cpu_ms=$((1000 + $4))
		sample stack=main;hot count=$4
		sample stack=main;steady count=$((600 + $2))
		sample stack=main;save count=$((300 - $2)) activity=1 syscall=1
		unplaced cause=$3 ms=100
	END
}

# assert_verdicts BEFORE AFTER: the page had the verdicts of --json, in its order.
assert_verdicts() {
	assert_equal "$(seen 0 '[.rows[] | [.Function, (.["Change", "Self change", "Total change"] |
			{"~": "noise", "+": "more", "−": "less"}[.[:1]])]] | tojson')" \
		"$(psym diff --json "$@" | jq -c '[.functions[] | [.name, (.charged, .self, .total).verdict]]')"
}

@test "a diff shows no change that psym diff calls noise" {
	side a 1 1 500
	side b 2 2 500
	psym diff a b -o diff.html
	browse diff.html key=i
	assert_verdicts a b
	assert_seen 0 '.warm == 0 and .cold == 0 and (.summary | contains("no function changed beyond noise"))'
	assert_seen 1 '.warm == 0 and .cold == 0'
	psym diff a b -o diff.svg
	assert_equal "$(svg_titles diff.svg | grep -vc 'within noise')" 0
}

@test "a diff's page leads with the function that psym diff leads with" {
	for run in 1 2; do
		write_logs "run$run" <<-END
			log run=$run
			function name=store file=app.py
			sample stack=main;compute count=2000
			sample stack=main;store@3;write count=$((run * 500)) activity=1 syscall=1
		END
	done
	psym diff run1 run2 -o diff.html
	browse diff.html
	assert_verdicts run1 run2
	assert_seen 0 '.rows[0] | .Function == "store" and .Change == "+0.500 s"'
}

@test "namesakes in one file are told apart" {
	write_logs psamp.data <<-'END'
		log
		function name=run file=app.py first_line=4
		sample stack=run@5 count=200
		function name=run file=app.py first_line=9
		sample stack=run@10 count=100
	END
	psym export -o flame.html
	browse flame.html
	assert_seen 0 '[.rows[].Function] == ["run@app.py:4", "run@app.py:9"]'
}

@test "a diff opens on the real changes, however small or deep" {
	local deep
	deep=$(seq -s ';' -f f%g 50)
	side a 1 1 500
	side b 2 2 800
	psym diff a b -o diff.html
	browse diff.html
	assert_verdicts a b
	assert_seen 0 '.rows[0].Function == "hot" and (.summary | contains("1 function changed"))'

	for run in 1 2; do
		write_logs "deep$run" <<-END
			log run=$run
			sample stack=$deep;steady count=5000
			sample stack=$deep;grown count=$((run * 200))
		END
	done
	psym diff deep1 deep2 -o diff.html
	browse diff.html
	assert_verdicts deep1 deep2
	assert_seen 0 '.rows[0].Function == "grown" and .scrolled > 0'
}
