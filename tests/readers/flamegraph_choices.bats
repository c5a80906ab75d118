#!/usr/bin/env bats
# The page loses none of the reader's choices, nor the keyboard's focus.
#
# Needs: chromium node-modules
load ../support/common
load ../support/browser

setup_file() {
	start_browser
}

teardown_file() {
	stop_browser
}

setup() {
	common_setup
	write_logs psamp.data <<-'END'
		log comm=server
		thread id=1 tid=101 name=flusher
		sample stack=main;parse;copy count=400
		sample stack=main;render count=300
		sample stack=flush;write count=100 thread=1
	END
	psym export -o flame.html
}

@test "a zoom that has vanished leaves the address" {
	browse flame.html zoom=0.1,2 choose=thread,flusher reload back
	assert_seen 1 '.zoom == "Zoom: parse"'
	assert_seen 2 '.zoom == null and .address == "#thread=101-flusher"'
	assert_seen 3 '.misfit == null'
	assert_seen 4 '.zoom == "Zoom: parse"'
}

@test "Back returns to each search" {
	browse flame.html key=/ type=cop key=Enter key=/ type=ren key={Backspace,Backspace,Backspace} type=wri \
		back back back
	assert_equal "$(jq -c '[.[9:][].search]' views.json)" '["wri","ren","cop",""]'
}

@test "f with nothing pointed at, a second click and a right click change nothing" {
	browse flame.html drag=0.1,0.4 'click=td[title=main]' zoom=0.1,1 'focus=#top-down' hover=0.5,15 \
		key=f 'click=#top-down' 'rightclick=#timeline'
	assert_seen 5 '.range != null and .focus == "Callees of main" and .zoom == "Zoom: parse"'
	assert_equal "$(seen 8 .address)" "$(seen 5 .address)"
}

@test "shortcuts work after a choice from a list" {
	browse flame.html choose=thread,flusher key=i key=ArrowUp pick=thread,flusher key={ArrowDown,ArrowDown}
	assert_seen 2 '.inverted and .focused == "thread"'
	assert_seen 3 '.address | contains("100-server")'
	assert_seen 6 '.name == "write" and (.address | contains("101-flusher"))'
}

@test "the keyboard's focus survives d, Esc, t and a chip that goes" {
	browse flame.html drag=0.1,0.9 'focus=tr:has(td[title=render])' key={d,Escape,t} \
		drag=0.1,0.9 'focus=#range' key=Escape drag=0.1,0.9 key={ArrowLeft,Tab,ArrowDown,ArrowDown,Escape}
	assert_seen 3 '.focused == "render"'
	assert_seen 4 '.focused == "render" and .range == null'
	assert_seen 5 '.focused == "graph"'
	assert_seen 8 '.focused == "graph"'
	assert_seen 14 '.name == "main" and .range == null'
}

@test "the theme and the order of the table survive a reload" {
	browse flame.html key=d 'click=th :text-is("Function")' 'click=th :text-is("Function")' reload \
		key=d reload scheme=dark
	assert_seen 4 '.background != "rgb(255, 255, 255)" and .rows[0].Function == "write"'
	assert_seen 6 '.background == "rgb(255, 255, 255)"'
	assert_seen 7 '.background != "rgb(255, 255, 255)"'
}
