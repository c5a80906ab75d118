// The keyboard. The help in page.html lists the same keys.

// The order in which Esc undoes choices.
const UNDONE = ["search", "zoom", "focus", "range", "inverted", "thread", "process", "widths", "frames", "idle"];

function undoOne() {
	const key = UNDONE.find((each) => !same(state[each], START[each]));
	if (key) go({ [key]: START[key] });
	else graph.point(null);
}

// That of the focused row, else of the box or row that is pointed at.
function currentFunction() {
	const fn = table.focusedFunction();
	return fn === NONE ? graph.highlighted : fn;
}

function focusCurrent() {
	const fn = currentFunction();
	if (fn !== NONE) toggleFocus(fn);
}

function copyName() {
	const fn = currentFunction();
	if (fn !== NONE) navigator.clipboard?.writeText(functions[fn].name);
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
	Escape: undoOne,
	0: () => go({ zoom: [] }),
	"/": () => $("search").select(),
	"?": () => $("help").showModal(),
	c: copyName,
	d: () => theme.toggle(),
	f: focusCurrent,
	i: () => invert(!state.inverted),
	n: () => graph.nextMatch(),
	t: () => showTable($("functions").hidden),
};

// Whether the focused control needs the key for itself.
function belongsToControl(target, key) {
	if (target.matches("input")) return true;
	if (target.matches("select")) return key === "Enter" || key.startsWith("Arrow");
	return key === "Enter" && target.matches("button");
}

function onKey(event) {
	const { key, target } = event;
	if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
	if (document.querySelector("dialog[open]")) return;
	if (target === $("search") && (key === "Enter" || key === "Escape")) {
		$("graph").focus();
		KEYS[key === "Enter" ? "n" : key]();
	} else if (belongsToControl(target, key) || !KEYS[key]) {
		return;
	} else {
		if (key.startsWith("Arrow") || key === "n") $("graph").focus();
		KEYS[key]();
	}
	event.preventDefault();
}
