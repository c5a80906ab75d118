// `state` is what the reader chose, and is kept in the address; `view` is what follows from it.

const START = {
	process: NONE,
	thread: NONE,
	range: null,
	frames: data.firstView ?? "all",
	inverted: false,
	focus: NONE,
	widths: "both",
	zoom: [],
	search: "",
};

let state = {};
const view = {};

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// Works out again only what depends on a choice that changed.
function show(next) {
	const previous = state;
	const changed = (...keys) => keys.some((key) => !same(previous[key], next[key]));
	const newThreads = changed("process", "thread");
	const newWeights = newThreads || changed("range", "frames");
	const newTree = newWeights || changed("inverted", "focus", "widths");
	state = next;
	if (newThreads) {
		view.threads = threads.filter(
			(thread, i) =>
				[NONE, thread.process].includes(state.process) &&
				[NONE, i].includes(state.thread),
		);
	}
	if (newWeights) view.sums = weigh(view.threads, state.range, state.frames);
	if (changed("search")) view.found = search(state.search.trim());
	if (newTree) view.root = rootBox(view.sums, state);
	if (newTree || changed("search", "zoom")) view.matches = null;
	view.zoomed = view.root.follow(state.zoom);

	if (!data.diff) {
		if (newWeights) showChoices();
		if (newThreads || changed("search", "frames")) timeline.measure();
		if (newWeights && data.heap) showPeak();
		timeline.draw();
	}
	showControls();
	showChip("misfit", "");
	if (newWeights || changed("search")) table.fill();
	table.markFocus();
	graph.layOut(changed("zoom", "inverted", "focus", "frames"));
}

let wasTyping = false;

// Makes choices. Each is a step for the browser's Back button; so is all typing in between.
function go(choices, isTyping = false) {
	const next = { ...state, ...choices };
	if (same(next, state)) return show(state);
	const record = isTyping && wasTyping ? "replaceState" : "pushState";
	wasTyping = isTyping;
	show(next);
	history[record](null, "", addressOf(state));
}

function followAddress() {
	const { choices, missing } = readAddress();
	wasTyping = false;
	show(choices);
	if (view.zoomed.depth < state.zoom.length) missing.add("stack");
	if (missing.size)
		showChip("misfit", `The address names a ${[...missing].join(" and a ")} that this view lacks`);
}

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	if (!view.root) return;
	table.fill();
	if (data.heap) showPeak();
	show(state);
}

function start() {
	const title = visible(data.title);
	document.title = `${title} · ${data.diff ? "differential " : ""}flame graph`;
	$("title").textContent = $("title").title = title;
	document.body.classList.toggle("is-diff", !!data.diff);
	showOrigin();

	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	setTheme(prefersDark.matches);
	prefersDark.addEventListener("change", ({ matches }) => setTheme(matches));

	if (data.heap) heap.load();
	if (!data.diff) timeline.listen();
	graph.listen();
	table.listen();
	listenToControls();
	showWarnings();
	showTable(true);
	followAddress();
	addEventListener("popstate", followAddress);
}

start();
