// `state` is what the reader chose, and is kept in the address; `view` is what follows from it.

let START, state, view;

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function firstChoices() {
	const column = table.columns.findIndex(({ id }) => id === (data.diff ? leadingMeasure() : "charged"));
	return {
		event: page.firstEvent,
		process: NONE,
		thread: NONE,
		range: null,
		frames: data.firstView ?? "all",
		idle: !!data.countsIdle,
		inverted: false,
		focus: NONE,
		widths: "both",
		zoom: [],
		sort: { column, ascending: false },
		search: "",
	};
}

function loadProfile(profile) {
	if (profile === data) return;
	data = profile;
	[state, view] = [{}, {}];
	graph.forget();
	loadStacks();
	loadThreads();
	if (data.heap) heap.load();
	if (data.diff) loadChanges();
	table.load();
	START = firstChoices();
	const title = visible(data.title);
	document.title = `${title} · ${data.diff ? "differential " : ""}flame graph`;
	$("title").textContent = $("title").title = title;
	document.body.classList.toggle("is-diff", !!data.diff);
	showOrigin();
	showWarnings();
}

function weighView() {
	view.threads = threads.filter(
		(thread, i) => [NONE, thread.process].includes(state.process) && [NONE, i].includes(state.thread),
	);
	// As in the report, whoever names a thread wants to see all of it.
	view.withIdle = state.idle || state.thread !== NONE || !hasIdleWaits();
	view.sums = weigh(view.threads, state.range, state.frames, view.withIdle);
	view.idleLeftOut = view.withIdle
		? 0
		: weighThreads(view.threads, state.range, true).reduce((a, b) => a + b, -view.sums.after.whole);
}

// Works out again only what depends on a choice that changed.
function show(next) {
	const previous = state;
	const changed = (...keys) => keys.some((key) => !same(previous[key], next[key]));
	const newSamples = changed("event", "process", "thread", "idle", "frames");
	const newWeights = newSamples || changed("range");
	const newTree = newWeights || changed("inverted", "focus", "widths");
	state = next;
	if (newWeights) weighView();
	if (changed("search")) view.found = search(state.search.trim());
	if (newTree) view.root = rootBox(view.sums, state);
	if (newTree || changed("search", "zoom")) view.matches = null;
	view.zoomed = view.root.follow(state.zoom);
	state.zoom = view.zoomed.path;

	if (!data.diff) {
		if (newWeights) showChoices();
		if (newSamples || changed("search")) timeline.measure();
		if (newWeights) showPeak();
		timeline.draw();
	}
	showControls();
	showChip("misfit", "");
	if (newWeights || changed("search", "sort")) table.fill();
	table.markFocus();
	graph.layOut(changed("zoom", "inverted", "focus", "frames"));
}

// Makes choices. Each is a step for the browser's Back button, unless it `amends` the last one.
function go(choices, amends = false) {
	const previous = state;
	keepingFocus(() => show({ ...state, ...choices }));
	if (!same(previous, state)) history[amends ? "replaceState" : "pushState"](null, "", addressOf(state));
}

// Keeps those of the other choices that the event's profile has too.
function chooseEvent(event) {
	const address = addressOf({ ...state, event });
	keepingFocus(() => show(readAddress(address).choices));
	history.pushState(null, "", addressOf(state));
}

function followAddress() {
	const { choices, missing } = readAddress(location.hash);
	show({ ...choices });
	if (state.zoom.length < choices.zoom.length) missing.add("stack");
	if (missing.size)
		showChip("misfit", `The address names a ${[...missing].join(" and a ")} that this view lacks`);
}

function start() {
	theme.start();
	fillEvents();
	showTable(true);
	followAddress();
	if (!data.diff) timeline.listen();
	else if (!location.hash) graph.reveal(realChanges(leadingMeasure())[0]?.fn);
	graph.listen();
	table.listen();
	listenToControls();
	addEventListener("popstate", () => keepingFocus(followAddress));
}

start();
