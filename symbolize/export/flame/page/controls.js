// The bars above and below the graph.

function showChip(id, text) {
	$(id).hidden = !text;
	$(id).textContent = text || "";
}

// `entries` have an index, a text and a weight, with and without idle waits. The busiest lead.
function fillChoice(id, everything, entries) {
	entries.sort((a, b) => b.busy - a.busy || b.weight - a.weight);
	$(id).replaceChildren(new Option(everything, NONE));
	for (const { index, text, weight } of entries)
		$(id).append(new Option(`${visible(text)} · ${amount(weight)}`, index));
	$(id).value = state[id];
}

// Lists what has samples at any time, with its weight in the range.
function showChoices() {
	const weights = weighThreads(threads, state.range, true);
	const busy = hasIdleWaits() ? weighThreads(threads, state.range, false) : weights;
	const listed = threads.filter(({ process }) => process === state.process);
	const listedWeights = listed.length ? weighThreads(listed, state.range, true) : weights;
	const [byProcess, threadEntries, tids] = [new Map(), [], new Set()];
	threads.forEach(({ process, tid, name, label }, index) => {
		if (!byProcess.has(process)) {
			const text = `${processes[process].name} ${processes[process].pid}`;
			byProcess.set(process, { index: process, text, weight: 0, busy: 0 });
		}
		byProcess.get(process).weight += weights[index];
		byProcess.get(process).busy += busy[index];
		// Thread 0 holds the time that belongs to no known thread.
		if (!tid || ![NONE, process].includes(state.process)) return;
		const text = `${name} ${tid}${label && ` [${label}]`}`;
		threadEntries.push({ index, text, weight: listedWeights[index], busy: busy[index] });
		tids.add(`${process} ${tid}`);
	});
	fillChoice("process", `All processes (${byProcess.size})`, [...byProcess.values()]);
	fillChoice("thread", `All threads (${tids.size})`, threadEntries);
}

function fillEvents() {
	for (const [event, { heap }] of EVENTS)
		$("event").append(new Option(heap ? `${event}: ${HEAP_EVENTS[event]}` : visible(event), event));
	$("event").hidden = EVENTS.size < 2;
}

function showIdleSwitch() {
	$("idle").hidden = !hasIdleWaits() || state.thread !== NONE;
	$("idle").ariaPressed = state.idle;
	$("idle").textContent = state.idle ? "Idle waits counted" : `Idle waits left out: ${amount(view.idleLeftOut)}`;
}

function showControls() {
	$("summary").textContent = summaryText().filter(Boolean).join(" · ");
	$("top-down").ariaPressed = !state.inverted;
	$("inverted").ariaPressed = state.inverted;
	$("widths").value = state.widths;
	$("frames").hidden = !data.views;
	for (const option of $("frames").options) option.hidden = option.disabled = !isFrameChoice(option.value);
	$("frames").value = state.frames;
	$("event").value = state.event;
	showIdleSwitch();
	if ($("search").value !== state.search) $("search").value = state.search;
	$("matched").textContent = matchedText();
	showChip("range", state.range && rangeText(state.range));
	showChip(
		"focus",
		state.focus !== NONE &&
			`${state.inverted ? "Callers" : "Callees"} of ${view.root.name}`,
	);
	showChip("zoom", view.zoomed.parent && `Zoom: ${view.zoomed.name}`);
	$("legend").replaceChildren(
		...legendEntries().map(([colour, text]) =>
			element("span", "", swatch(colour), text),
		),
	);
}

const invert = (inverted) => inverted === state.inverted || go({ inverted, zoom: [] });
const toggleFocus = (fn) => go({ focus: fn === state.focus ? NONE : fn, zoom: [] });

// The graph takes the keyboard's focus from a control that `action` hides or removes.
function keepingFocus(action) {
	const hadFocus = document.activeElement !== document.body;
	action();
	const { activeElement } = document;
	if (hadFocus && (activeElement === document.body || activeElement.closest("[hidden]")))
		$("graph").focus();
}

function showTable(shown) {
	keepingFocus(() => ($("functions").hidden = !shown));
	$("show-table").ariaExpanded = shown;
}

function listenToDivider() {
	const divider = $("divider");
	divider.addEventListener("pointerdown", (event) => {
		if (!event.target.matches("button")) divider.setPointerCapture(event.pointerId);
	});
	divider.addEventListener("pointermove", (event) => {
		if (!divider.hasPointerCapture(event.pointerId)) return;
		const y = Math.max(event.clientY, $("graph").offsetTop + 80);
		showTable(true);
		$("functions").style.height =
			`${Math.max(0, innerHeight - y - divider.offsetHeight / 2)}px`;
	});
}

// A step of the history holds what was typed in one go. Deleting or typing over starts another.
function listenToSearch() {
	let lastEdit = null;
	$("search").addEventListener("input", ({ target: { value } }) => {
		const edit = value.startsWith(state.search) ? "grew" : state.search.startsWith(value) ? "shrank" : "replaced";
		const goesOn = lastEdit?.state === state && (edit === "grew" || (edit === "shrank" && lastEdit.edit === edit));
		go({ search: value }, goesOn);
		lastEdit = { edit, state };
	});
	$("search").addEventListener("blur", () => (lastEdit = null));
}

function listenToLists() {
	const actions = {
		event: chooseEvent,
		process: (value) => go({ process: Number(value), thread: NONE }),
		thread: (value) => go({ thread: Number(value) }),
		widths: (widths) => go({ widths }),
		frames: (frames) => go({ frames, zoom: [] }),
	};
	for (const [id, action] of Object.entries(actions)) {
		// Whoever chose with the pointer does not expect the arrow keys to choose again.
		let byPointer = false;
		$(id).addEventListener("pointerdown", () => (byPointer = true));
		$(id).addEventListener("blur", () => (byPointer = false));
		$(id).addEventListener("change", ({ target }) => {
			action(target.value);
			if (byPointer) $("graph").focus();
		});
	}
}

function listenToControls() {
	const clicks = {
		"top-down": () => invert(false),
		inverted: () => invert(true),
		range: () => go({ range: null }),
		focus: () => toggleFocus(NONE),
		zoom: KEYS["0"],
		misfit: () => keepingFocus(() => showChip("misfit", "")),
		idle: () => go({ idle: !state.idle }),
		"show-peak": () => chooseEvent("alloc-peak"),
		theme: KEYS.d,
		"show-help": KEYS["?"],
		"show-table": KEYS.t,
		"show-warnings": () => $("warnings").showModal(),
	};
	for (const [id, action] of Object.entries(clicks))
		$(id).addEventListener("click", ({ target, detail }) => {
			// The first click of a double click may have put a new chip under the pointer.
			if (detail < 2 || !target.matches(".chip")) action();
		});
	listenToLists();
	listenToSearch();
	document.addEventListener("keydown", onKey);
	listenToDivider();
}
