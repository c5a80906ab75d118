// The keyboard. The help in page.html lists the same keys.

function clearOne() {
	if (state.search) go({ search: "" });
	else if (state.zoom.length) go({ zoom: [] });
	else if (state.focus !== NONE) go({ focus: NONE });
	else if (state.range) go({ range: null });
	else graph.point(null);
}

const KEYS = {
	ArrowUp: () => graph.step("up"),
	ArrowDown: () => graph.step("down"),
	ArrowLeft: () => graph.step("left"),
	ArrowRight: () => graph.step("right"),
	Enter: () => {
		if (graph.cursor) go({ zoom: graph.cursor.path });
		graph.moveTo(view.zoomed);
	},
	Backspace: () => go({ zoom: view.zoomed.path.slice(0, -1) }),
	Escape: clearOne,
	0: () => go({ zoom: [] }),
	"/": () => $("search").select(),
	"?": () => $("help").showModal(),
	c: () => graph.cursor && navigator.clipboard?.writeText(graph.cursor.name),
	d: () => setTheme(!isDark()),
	f: () => toggleFocus(graph.cursor?.fn ?? NONE),
	i: () => invert(!state.inverted),
	n: () => graph.nextMatch(),
	t: () => showTable($("functions").hidden),
};

function onKey(event) {
	const { key, target } = event;
	if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
	if (document.querySelector("dialog[open]")) return;
	if (target === $("search") && (key === "Enter" || key === "Escape")) {
		$("graph").focus();
		KEYS[key === "Enter" ? "n" : key]();
	} else if (
		target.matches(key === "Enter" ? "input, select, button" : "input, select") ||
		!KEYS[key]
	) {
		return;
	} else {
		if (key.startsWith("Arrow")) $("graph").focus();
		KEYS[key]();
	}
	event.preventDefault();
}
