// The bars above and below the graph.

function showChip(id, text) {
	$(id).hidden = !text;
	$(id).textContent = text || "";
}

function summaryText() {
	const { before, after } = view.sums;
	if (data.diff) {
		const change = functionChange(view.sums, NONE, "total");
		const {
			drift,
			before: { runs: runsBefore },
			after: { runs: runsAfter },
		} = data.diff;
		return [
			`${data.event}: ${amount(before.whole)} → ${amount(after.whole)}`,
			relativeDifference(change) +
				(change.verdict === "noise" ? " (within noise)" : ""),
			drift && `${signOf(drift)}${percent(Math.abs(drift), 1)} taken as drift`,
			runsBefore + runsAfter > 2 &&
				`means of ${runsBefore} and ${runsAfter} runs`,
		];
	}
	const isPart = state.range || state.thread !== NONE || state.process !== NONE;
	return [
		`${data.event}: ${amount(after.whole)}${isPart && !heap.showsMoment ? ` of ${amount(data.total)}` : ""}`,
		!isPart && counted(data.samples, "sample"),
		new Date(data.recordedMs).toLocaleString([], {
			dateStyle: "medium",
			timeStyle: "short",
		}),
	];
}

function matchedText() {
	const { found, sums } = view;
	if (!found) return "";
	if (found.invalid) return "Not a valid regular expression";
	const after = matchedWeight(found, sums.after);
	if (data.diff)
		return `${amount(matchedWeight(found, sums.before))} → ${amount(after)} matched`;
	return `${percent(after, sums.after.whole)} matched · ${amount(after)}`;
}

// `entries` have an index, a text and a weight. They are listed heaviest first.
function fillChoice(id, everything, entries) {
	entries.sort((a, b) => b.weight - a.weight);
	$(id).replaceChildren(new Option(everything, NONE));
	for (const { index, text, weight } of entries)
		$(id).append(new Option(`${visible(text)} · ${amount(weight)}`, index));
	$(id).value = state[id];
}

// Lists what has samples at any time, with its weight in the range.
function showChoices() {
	const weights = weighThreads(threads, state.range);
	const listed = threads.filter(({ process }) => process === state.process);
	const listedWeights = listed.length ? weighThreads(listed, state.range) : weights;
	const [byProcess, threadEntries, tids] = [new Map(), [], new Set()];
	threads.forEach(({ process, tid, name, label }, index) => {
		byProcess.set(process, (byProcess.get(process) ?? 0) + weights[index]);
		// Thread 0 holds the time that belongs to no known thread.
		if (!tid || ![NONE, process].includes(state.process)) return;
		const text = `${name} ${tid}${label && ` [${label}]`}`;
		threadEntries.push({ index, weight: listedWeights[index], text });
		tids.add(`${process} ${tid}`);
	});
	const processEntries = [...byProcess].map(([index, weight]) => ({
		index,
		weight,
		text: `${processes[index].name} ${processes[index].pid}`,
	}));
	fillChoice("process", `All processes (${byProcess.size})`, processEntries);
	fillChoice("thread", `All threads (${tids.size})`, threadEntries);
}

function showPeak() {
	const isPart = state.range || view.threads.length < threads.length;
	// Without the shortest-lived blocks, only the export itself knows a peak.
	const peak = !isPart ? data.heap.peak : data.heap.isThinned ? null : heap.peak(view.threads, state.range);
	const time = peak && `${(peak.time / 1e9).toFixed(3)}s`;
	$("peak").hidden = false;
	$("peak").replaceChildren(
		swatch(heap.showsMoment ? barColour() : styleValue("--less")),
		`live bytes${peak ? `, at most ${amount(peak.bytes)} at ${time}` : ""}`,
		...(heap.showsMoment ? [] : [swatch(barColour()), "bytes allocated"]),
	);
}

function showOrigin() {
	for (const id of ["sides", "filters"]) {
		$(id).hidden = !data[id];
		$(id).querySelector("code").textContent = visible(data[id]);
	}
}

function legendEntries() {
	if (data.diff) {
		return [
			[changeColour({ before: 1, after: 2, verdict: "more" }), "more"],
			[changeColour({ before: 2, after: 1, verdict: "less" }), "less"],
			[mutedColour(), "~ within noise"],
		];
	}
	const { byFunction, whole } = view.sums.after;
	const weights = new Map();
	functions.forEach(({ group }, fn) =>
		weights.set(group, (weights.get(group) ?? 0) + byFunction.self[fn]),
	);
	return [...weights]
		.filter(([, weight]) => weight)
		.sort((a, b) => b[1] - a[1])
		.slice(0, 12)
		.map(([group, weight]) => [
			groupColour(group),
			`${group.name} ${percent(weight, whole)}`,
		]);
}

function showWarnings() {
	const remedies = new Map(data.warnings.map(({ message, remedy }) => [message, remedy]));
	$("show-warnings").hidden = !remedies.size;
	$("show-warnings").textContent = counted(remedies.size, "warning");
	for (const [message, remedy] of remedies) {
		const item = element(
			"li",
			"",
			visible(message),
			element("div", "noise", visible(remedy ?? "")),
		);
		$("warnings").querySelector("ul").append(item);
	}
}

function showControls() {
	$("summary").textContent = summaryText().filter(Boolean).join(" · ");
	$("top-down").ariaPressed = !state.inverted;
	$("inverted").ariaPressed = state.inverted;
	$("widths").value = state.widths;
	$("frames").hidden = !data.views;
	$("frames").value = state.frames;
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

const invert = (inverted) => go({ inverted, zoom: [] });
const toggleFocus = (fn) => go({ focus: fn === state.focus ? NONE : fn, zoom: [] });

function showTable(shown) {
	$("functions").hidden = !shown;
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

function listenToControls() {
	const clicks = {
		"top-down": () => invert(false),
		inverted: () => invert(true),
		range: () => go({ range: null }),
		focus: () => toggleFocus(NONE),
		zoom: KEYS["0"],
		misfit: () => showChip("misfit", ""),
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
	$("process").addEventListener("change", ({ target }) =>
		go({ process: Number(target.value), thread: NONE }),
	);
	$("thread").addEventListener("change", ({ target }) =>
		go({ thread: Number(target.value) }),
	);
	$("widths").addEventListener("change", ({ target }) => go({ widths: target.value }));
	$("frames").addEventListener("change", ({ target }) =>
		go({ frames: target.value, zoom: [] }),
	);
	$("search").addEventListener("input", ({ target }) => go({ search: target.value }, true));
	document.addEventListener("keydown", onKey);
	listenToDivider();
}
