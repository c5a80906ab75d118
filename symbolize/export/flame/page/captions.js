// What the page says about the profile: its totals, origin, legend and warnings.

function countOfChanges() {
	const { length } = realChanges(leadingMeasure());
	return length ? `${counted(length, "function")} changed` : "no function changed beyond noise";
}

function summaryText() {
	const { before, after } = view.sums;
	if (data.diff) {
		const change = functionChange(NONE, "total");
		const {
			drift,
			before: { runs: runsBefore },
			after: { runs: runsAfter },
		} = data.diff;
		return [
			`${data.event}: ${amount(before.whole)} → ${amount(after.whole)}`,
			relativeDifference(change) +
				(change.verdict === "noise" ? " (within noise)" : ""),
			countOfChanges(),
			drift && `${signOf(drift)}${percent(Math.abs(drift), 1)} taken as drift`,
			runsBefore + runsAfter > 2 &&
				`means of ${runsBefore} and ${runsAfter} runs`,
		];
	}
	const isPart = state.range || state.thread !== NONE || state.process !== NONE || view.idleLeftOut;
	return [
		`${state.event}: ${amount(after.whole)}${isPart && !heap.showsMoment ? ` of ${amount(data.total)}` : ""}`,
		!isPart && !heap.showsMoment && counted(data.samples, "sample"),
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

function showPeak() {
	$("peak").hidden = !data.heap;
	if (!data.heap) return;
	const { time, bytes } = heap.peak(view.threads, state.range);
	const whose = data.heap.isThinned && view.threads.length < threads.length ? " in all threads" : "";
	$("peak-text").replaceChildren(
		...(heap.showsMoment ? [] : [swatch(barColour()), "bytes allocated"]),
		swatch(heap.showsMoment ? barColour() : styleValue("--less")),
		`live bytes, at most ${amount(bytes)} at ${(time / 1e9).toFixed(3)}s${whose}`,
	);
	$("show-peak").hidden = state.event === "alloc-peak";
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
	const { self, whole } = view.sums.after;
	const weights = new Map();
	for (let node = 1; node < nodes.count; node++) {
		const { group } = functions[nodes.fn[node]];
		if (self[node]) weights.set(group, (weights.get(group) ?? 0) + self[node]);
	}
	return [...weights]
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
	$("warnings").querySelector("ul").replaceChildren();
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
