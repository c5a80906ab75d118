#!/usr/bin/env bats
# Needs: chromium node-modules python3
load ../support/common
load ../support/browser

setup_file() {
	start_browser
}

teardown_file() {
	stop_browser
}

# One second of two processes: 700 ms in `server`, whose main thread parses and then renders.
example() {
	write_logs psamp.data <<-'END'
		log pid=100 comm=server command=server%20--port%2080
		thread id=1 tid=101 name=flusher
		sample stack=main;parse;copy count=300
		sample stack=main;render;render;copy count=100
		sample stack=main;render count=200
		sample stack=flush;write count=100 thread=1
		log pid=200 parent=100 comm=helper
		sample stack=compress count=300
	END
	psym export -o flame.html
}

@test "the page's totals equal the report's, for every function" {
	synth_logs psamp.data samples=5000 processes=2 threads=3 functions=80
	psym export --format flamegraph >flame.html
	browse flame.html search=/./
	assert_seen 0 '.summary | startswith("cpu: 5.000 s · 5,000 samples")'
	assert_equal "$(seen 1 '[.rows[] | [.Function, (.Self, .Total | rtrimstr(" s") | tonumber)]] | sort')" \
		"$(report_field '[.functions[] | [.name, (.self_seconds, .total_seconds | . * 1000 | round / 1000)]] | sort')"
}

@test "a click zooms, and Back and a reload keep the view" {
	example
	browse flame.html hover=0.1,2 zoom=0.4,2 hover=0.9,2 reload back
	assert_seen 0 '.title == "server" and .zoom == null'
	assert_seen 1 '.tooltip | test("^parse .*Total 0.300 s · 30.0% Self 0.000 s")'
	assert_seen 2 '.zoom == "Zoom: render"'
	assert_seen 3 '.tooltip | test("^render .*Total 0.300 s · 30.0% Self 0.200 s")'
	assert_seen 4 '.zoom == "Zoom: render"'
	assert_seen 5 '.zoom == null'
}

@test "a search counts each stack once" {
	example
	browse flame.html search=RENDER 'search=/^(copy|parse)$/' 'search=/(/' search=absent
	assert_seen 1 '.matched == "30.0% matched · 0.300 s" and [.rows[].Function] == ["render"]'
	assert_seen 2 '.matched == "40.0% matched · 0.400 s"'
	assert_seen 3 '.matched == "Not a valid regular expression"'
	assert_seen 4 '.matched == "0.0% matched · 0.000 s"'
}

@test "the inverted view starts from self time, and a row merges a function's calls" {
	example
	browse flame.html 'click=#inverted' hover=0.1,1 hover=0.35,2 'click=td:text-is("render")' \
		'click=#top-down' hover=0.1,1
	assert_seen 2 '.tooltip | test("^copy .*Total 0.400 s")'
	assert_seen 3 '.tooltip | test("^render .*Total 0.100 s")'
	assert_seen 4 '.focus == "Callers of render"'
	assert_seen 6 '.focus == "Callees of render" and (.tooltip | test("^copy .*Total 0.100 s"))'
}

@test "the table sorts by any column, and counts recursion once" {
	example
	browse flame.html 'click=th :text-is("Total")' 'click=th :text-is("Function")' \
		'click=th :text-is("Function")'
	assert_seen 0 '.rows[0].Function == "copy" and row("render").Total == "0.300 s"'
	assert_seen 1 '.rows[0].Function == "main"'
	assert_seen 2 '.rows[0].Function == "compress"'
	assert_seen 3 '.rows[0].Function == "write"'
}

@test "a process, a thread or a range of time gives what the report's filters give" {
	example
	browse flame.html choose=process,server choose=thread,flusher choose=process,All drag=0.75,0.25
	assert_seen 1 '(.summary | startswith("cpu: 0.700 s of 1.000 s")) and (.threads | length) == 3'
	assert_seen 2 '[.rows[].Function] == ["write", "flush"]'
	read -r from _ to < <(seen 4 .range)
	assert_between "${from%s}" 0.14 0.16
	assert_equal "$(seen 4 '.summary | split(" ")[1] | tonumber')" \
		"$(report_field '.seconds * 1000 | round / 1000' --from "$from" --to "$to")"
}

@test "the keyboard alone moves, zooms, searches, inverts and selects a range" {
	example
	browse flame.html key={ArrowDown,ArrowDown,ArrowDown,ArrowRight,Enter,Backspace,0,/} type=writ \
		key={Enter,f,Escape,Escape,i,Shift+Tab,ArrowRight,Shift+ArrowRight}
	assert_seen 4 '.name == "render"'
	assert_seen 5 '.zoom == "Zoom: render"'
	assert_seen 6 '.zoom == "Zoom: main"'
	assert_seen 7 '.zoom == null'
	assert_seen 10 '.name == "write"'
	assert_seen 11 '.focus == "Callees of write"'
	assert_seen 13 '.focus == null and .search == "" and .matched == null'
	assert_seen 17 '.range == "0.001s to 0.061s"'
}

@test "the page follows the system's colours until told otherwise" {
	example
	browse flame.html scheme=dark key=d
	assert_seen 0 '.background == "rgb(255, 255, 255)"'
	assert_seen 1 '.background != "rgb(255, 255, 255)"'
	assert_seen 2 '.background == "rgb(255, 255, 255)"'
}

@test "an address means the same on another export, or says that it cannot" {
	example
	psym export --comm server --ignore parse -o part.html
	psym export --comm helper -o helper.html
	browse flame.html zoom=0.4,2 other=part.html other=helper.html \
		'address=thread=99&range=5s-1s&focus=7&zoom=[1e9]&widths=x&toString=1'
	assert_seen 2 '.zoom == "Zoom: render" and .misfit == null'
	assert_seen 3 '.zoom == null and (.misfit | contains("names a function"))'
	assert_seen 4 '(.summary | startswith("cpu: 1.000 s ·")) and .focus == null and .range == null'
	assert_seen 4 '.misfit | contains("a thread and a range")'
}

@test "a thread that was blocked throughout has its share of every range" {
	write_logs psamp.data <<-'END'
		log end_ms=1000
		event id=0 name=wall unit=0 period=1000000
		sample stack=main;wait weight=1000 step_ms=1000
	END
	psym export -o flame.html
	browse flame.html 'address=range=0.25s-0.5s'
	assert_seen 1 '.range == "0.25s to 0.5s" and row("wait").Self == "0.250 s"'
	assert_seen 1 '.threads[1] == "app 100 · 0.250 s"'
}

@test "time without a stack or a thread stays where it was spent" {
	write_logs psamp.data <<-'END'
		log startup_ms=50 cpu_ms=1080
		sample stack=main count=1000
		unplaced thread=99 cause=2 ms=30 at_ms=900
	END
	psym export -o flame.html
	browse flame.html 'address=range=0s-0.5s' 'address=range=0.5s-0.95s'
	assert_seen 1 'row("[unattributed]").Total == "0.050 s"'
	assert_seen 2 'row("[unattributed]").Total == "0.030 s"'
}

@test "a process that execs is listed once" {
	write_logs psamp.data <<-'END'
		log pid=100 comm=sh state=2
		sample stack=start count=100
		log pid=100 comm=app start_ms=100
		sample stack=main count=300
	END
	psym export -o flame.html
	browse flame.html drag=0.001,1.005
	assert_seen 0 '.processes == ["All processes (1)", "app 100 · 0.400 s"] and .threads[0] == "All threads (1)"'
	assert_seen 1 '.range == null'
}

@test "a page and a picture name their filters, and a diff its recordings" {
	example
	psym export --thread 'serv*' --focus render --fold copy --from 0.35s -o part.html
	psym export --thread 'serv*' -o part.svg
	cp -r psamp.data new
	psym diff psamp.data new -o diff.html
	browse flame.html other=part.html other=diff.html
	assert_seen 0 '.filters == null and .sides == null'
	assert_equal "$(seen 1 .filters)" "Filtered by --thread 'serv*' --focus render --fold copy --from 0.35s"
	assert_seen 2 '.sides | endswith("psamp.data → new")'
	assert_contains "$(<part.svg)" "filtered by --thread"
}

@test "Back undoes a search by itself, and Esc undoes every choice" {
	example
	browse flame.html key=/ type=cop back zoom=0.4,2 key=/ type=cop back \
		'click=#inverted' choose=process,server choose=thread,flusher key={Escape,Escape,Escape}
	assert_seen 3 '.search == "" and .title != null'
	assert_seen 7 '.search == "" and .zoom == "Zoom: render"'
	assert_seen 11 '.inverted == false and (.summary | startswith("cpu: 0.100 s"))'
	assert_seen 12 '.summary | startswith("cpu: 0.700 s")'
	assert_seen 13 '.summary | startswith("cpu: 1.000 s ·")'
}

@test "f and c act on the focused row, and a merged recursive function has the table's self time" {
	example
	browse flame.html hover=0.1,2 'focus=tr:has(td[title=render])' key=c key=f hover=0.5,0 hover=0.1,1 paste
	assert_seen 4 '.focus == "Callees of render"'
	assert_seen 7 '.search == "render"'
	write_logs deep <<-'END'
		log
		sample stack=main;walk;walk count=400
		sample stack=main;walk;visit;walk;copy count=100
	END
	psym export -o deep.html deep
	browse deep.html 'click=td[title=walk]' hover=0.5,0 hover=0.1,1
	assert_seen 2 '.tooltip | test("Total 0.500 s · 100.0% Self 0.400 s")'
	assert_seen 3 '.tooltip | test("^copy .*Total 0.100 s")'
}

@test "a search finds a name as the table shows it, and Enter goes to it wherever it is" {
	long='shop::Cart<std::vector<int,%20std::allocator<int>%20>%20>::add(unsigned%20long,%20char%20const*)'
	write_logs psamp.data <<-END
		log
		sample stack=main;hot weight=100000
		sample stack=main;cold;$long
		sample stack=other;leaf weight=50000
	END
	psym export -o flame.html
	browse flame.html search=shop::Cart::add key=Enter search=leaf key=Enter \
		'click=td[title=leaf]' search=hot key=Enter
	assert_seen 1 '[.rows[].Function] == ["shop::Cart::add"]'
	assert_seen 2 '.name == "shop::Cart::add" and .zoom == "Zoom: cold"'
	assert_seen 4 '.name == "leaf" and .zoom == null'
	assert_seen 7 '.name == "hot" and .focus == null'
}

@test "a double click zooms to the box that was under the pointer" {
	write_logs psamp.data <<<$'log\n'"sample stack=$(seq -s ';' -f f%g 60)"
	psym export -o flame.html
	browse flame.html double=0.5,10
	assert_seen 1 '.zoom == "Zoom: f10"'
}

@test "at 800 pixels nothing is cut off, and the keyboard's marks stay in sight" {
	synth_logs psamp.data samples=5000 modules=12 functions=80 depth=60
	psym export -o flame.html
	mapfile -t down < <(yes key=ArrowDown | head -n 9)
	browse flame.html size=800x600 "${down[@]}" key=Enter key=0 'focus=tbody tr:nth-child(12)' \
		"${down[@]/Down/Up}"
	assert_seen 1 '.cutOff == []'
	assert_seen 10 '.focusMark'
	assert_equal "$(seen 12 .tooltipY)" "$(seen 10 .tooltipY)"
	assert_seen 13 '.tooltip == null'
	assert_seen 22 '.belowHeading'
}

@test "counts and bytes are shown in their own unit" {
	write_logs psamp.data <<-'END'
		log
		event id=0 name=page-faults unit=1 period=10
		event id=1 name=alloc unit=2 period=500000
		sample stack=main;touch count=1234
		sample stack=main;grow count=25 event=1
	END
	psym export -o faults.html
	browse faults.html
	assert_seen 0 '(.summary | startswith("page-faults: 12,340")) and row("touch").Self == "12,340"'
	psym export -e alloc -o alloc.html
	browse alloc.html
	assert_seen 0 'row("grow").Self == "12.5 MB"'
	psym export -e alloc -o alloc.svg
	assert_contains "$(svg_titles alloc.svg)" "grow (12.5 MB, 100.0%)"
}

@test "very many short-lived blocks stay out of the page, and change no figure" {
	awk 'BEGIN {
		print "log\nevent id=0 name=alloc unit=2 period=1000 values=token"
		for (i = 1; i <= 250000; i++) {
			print "sample stack=main;" (i % 1000 ? "scratch" : "cache") " values=" i
			if (i % 1000) print "free token=" i
		}
	}' | write_logs psamp.data
	psym export -e alloc-live -o flame.html
	(($(stat -c %s flame.html) < 200000))
	browse flame.html 'address=range=100s-200s'
	assert_seen 0 'row("cache").Self == "250.0 kB"'
	assert_seen 1 'row("cache").Self == "100.0 kB"'
}

@test "hostile names stay text in the page and in the picture" {
	synth_logs psamp.data hostile=1 samples=500 functions=14 processes=7 threads=7 modules=7
	psym export -o flame.html
	browse flame.html hover=0.01,1 'search=</script>' 'click=tbody tr' hover=0.5,0 'click=#show-warnings'
	assert_seen 4 '(.name | contains("</script><script>alert(1)</script>")) and .elements == 2'
	assert_seen 0 'any(.rows[].Function; contains("\\x1b[31m")) and any(.threads[]; contains("\\xff"))'
	assert_seen 0 '[.. | strings | select(test("[\u0001-\u001f\u202e]"))] == []'
	psym export -o flame.svg
	titles=$(svg_titles flame.svg)
	assert_contains "$titles" "</script><script>alert(1)</script>"
	assert_contains "$titles" '\x1b[31m'
}

@test "the picture has a box for each path, with the report's figures" {
	example
	psym export -o flame.svg
	assert_equal "$(svg_titles flame.svg | sort | paste -sd '|')" "$(printf '%s\n' \
		'all (1.000 s)' 'main (0.600 s, 60.0%)' {parse,render,copy,compress}' (0.300 s, 30.0%)' \
		{render,copy,flush,write}' (0.100 s, 10.0%)' | sort | paste -sd '|')"
}

@test "a recording without samples gives a page and a picture that work" {
	write_logs psamp.data <<<log
	psym export -o flame.html
	browse flame.html key={ArrowDown,ArrowDown,Enter,i,n} drag=0.1,0.9 search=x
	assert_seen 0 '.title == "no samples" and .rows == []'
	psym export -o flame.svg
	assert_equal "$(svg_titles flame.svg)" "all (0.000 s)"
}

@test "a page of 100,000 distinct stacks, some 2,000 deep, loses none" {
	synth_logs wide samples=400000 stacks=130000 functions=20000 threads=4
	synth_logs deep samples=100 stacks=5 depth=2000
	(($(psym export --format folded wide | wc -l) >= 100000))
	psym export -o flame.html wide deep
	browse flame.html key=i search=/./
	assert_seen 2 '.matched == "100.0% matched · 400.100 s"'
}
