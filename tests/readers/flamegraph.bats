#!/usr/bin/env bats
load ../support/common
load ../support/browser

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
	browse flame.html
	assert_seen 0 '.summary | startswith("cpu: 5.000 s · 5,000 samples")'
	assert_equal "$(seen 0 '[.rows[] | [.Function, (.Self, .Total | rtrimstr(" s") | tonumber)]] | sort')" \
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
		'click=#top-down' hover=0.1,2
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
	assert_seen 13 '.focus == null and .matched == ""'
	assert_seen 17 '.range == "0.001s to 0.061s"'
}

@test "the page follows the system's colours until told otherwise" {
	example
	browse flame.html scheme=dark key=d
	assert_seen 0 '.background == "rgb(255, 255, 255)"'
	assert_seen 1 '.background != "rgb(255, 255, 255)"'
	assert_seen 2 '.background == "rgb(255, 255, 255)"'
}

@test "an address that does not fit the page is ignored" {
	example
	browse flame.html 'address=thread=99&range=[5,1]&focus=-7&zoom=[1e9]&widths="x"&search={&toString=1'
	assert_seen 1 '(.summary | startswith("cpu: 1.000 s ·")) and .focus == null and .range == null'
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
