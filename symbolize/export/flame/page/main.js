// `state` is what the reader chose, and is kept in the address; `view` is what follows from it.

const START = {
	process: NONE,
	thread: NONE,
	range: null,
	inverted: false,
	focus: NONE,
	widths: "both",
	zoom: [],
	search: "",
};

let state = {};
const view = {};

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// An address may have been edited, or made for another file: what does not fit is dropped.
function stateFromAddress() {
	const indexInto = (items) => (value) => Number.isInteger(value) && value in (items ?? []);
	const integers = (value) => Array.isArray(value) && value.every(Number.isInteger);
	const fits = {
		process: indexInto(data.processes),
		thread: indexInto(data.threads),
		range: (value) =>
			integers(value) &&
			value.length === 2 &&
			value[0] >= 0 &&
			value[0] < value[1] &&
			value[1] <= data.timeline?.slices,
		inverted: (value) => value === true,
		focus: indexInto(functions),
		widths: (value) => data.diff && Object.hasOwn(WIDTHS, value),
		zoom: integers,
		search: (value) => typeof value === "string",
	};
	const found = { ...START };
	for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
		try {
			const value = JSON.parse(text);
			if (Object.hasOwn(fits, key) && fits[key](value)) found[key] = value;
		} catch {
			continue;
		}
	}
	return found;
}

// Works out again only what depends on a choice that changed.
function show(next) {
	const previous = state;
	const changed = (...keys) => keys.some((key) => !same(previous[key], next[key]));
	const threads = changed("process", "thread");
	const weights = threads || changed("range");
	state = next;
	if (threads) {
		view.threads = data.threads?.filter(
			(thread, i) =>
				[NONE, thread.process].includes(state.process) &&
				[NONE, i].includes(state.thread),
		);
	}
	if (weights) view.sums = weigh(view.threads, state.range);
	if (changed("search")) view.found = search(state.search);
	if (weights || changed("inverted", "focus", "widths"))
		view.root = rootBox(view.sums, state);
	view.zoomed = view.root.follow(state.zoom);

	if (!data.diff) {
		if (threads) showChoices();
		if (threads || changed("search")) timeline.measure();
		timeline.draw();
	}
	showControls();
	if (weights || changed("search")) table.fill();
	table.markFocus();
	graph.layOut();
	if (changed("zoom", "inverted", "focus"))
		$("graph").scrollTop = (view.zoomed.depth - 3) * ROW;
}

// Makes choices. Each is a step for the browser's Back button, except a letter of the search.
function go(choices) {
	const next = { ...state, ...choices };
	const record = same(next, state) || "search" in choices ? "replaceState" : "pushState";
	show(next);
	const entries = Object.entries(state).filter(([key, value]) => !same(value, START[key]));
	const hash = new URLSearchParams(
		entries.map(([key, value]) => [key, JSON.stringify(value)]),
	);
	history[record](null, "", `#${hash}`);
}

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	if (!view.root) return;
	table.fill();
	show(state);
}

function weighThreads() {
	for (const process of data.processes) process.weight = 0;
	for (const thread of data.threads) {
		thread.weight = 0;
		forEachCell([thread], (_slice, _node, weight) => (thread.weight += weight));
		data.processes[thread.process].weight += thread.weight;
	}
}

function start() {
	const title = visible(data.title);
	document.title = `${title} · ${data.diff ? "differential " : ""}flame graph`;
	$("title").textContent = $("title").title = title;
	document.body.classList.toggle("is-diff", !!data.diff);

	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	setTheme(prefersDark.matches);
	prefersDark.addEventListener("change", ({ matches }) => setTheme(matches));

	if (!data.diff) {
		weighThreads();
		timeline.listen();
	}
	graph.listen();
	table.listen();
	listenToControls();
	showWarnings();
	showTable(true);
	show(stateFromAddress());
	addEventListener("popstate", () => show(stateFromAddress()));
}

start();
