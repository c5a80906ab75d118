// The weight of the chosen threads over time, with that of the search's matches. Dragging selects
// a range.

const AXIS = 16;
// Bars with fewer samples than this would show the sampling rather than the program.
const SAMPLES_PER_BAR = 12;

const isMatched = (node) => view.found?.stacks[shownAs(node, state.frames)];
const rangeText = (range) => range.map((slice) => moment(sliceTime(slice))).join(" to ");

const timeline = {
	bars: [],
	live: null, // the highest level of live bytes in each slice
	slicesPerBar: 1,
	dragged: null, // the range under the pointer, until its button is released

	measure() {
		const chosen = new Set(view.threads);
		if (data.heap) this.live = heap.levels(({ thread }) => chosen.has(thread));
		if (!heap.showsMoment) return this.measureSamples();
		this.slicesPerBar = 1;
		const matched = heap.levels(({ thread, node }) => chosen.has(thread) && isMatched(node));
		this.bars = Array.from(this.live, (all, i) => ({ all, matched: matched[i] }));
	},

	measureSamples() {
		const { slices } = data.timeline;
		const samples = data.event === "wall" ? Infinity : data.samples;
		const most = Math.max(20, Math.min(250, samples / SAMPLES_PER_BAR));
		this.slicesPerBar = Math.ceil(slices / most);
		this.bars = Array.from({ length: Math.ceil(slices / this.slicesPerBar) }, () => ({
			all: 0,
			matched: 0,
		}));
		const add = (first, end, node, weight) => {
			for (let slice = first; slice < end; slice++) {
				const bar = this.bars[Math.floor(slice / this.slicesPerBar)];
				bar.all += weight;
				if (isMatched(node)) bar.matched += weight;
			}
		};
		for (const series of view.threads.flatMap((thread) => thread.series))
			if (!series.isUndated) forEachCell(series, view.withIdle, add);
	},

	draw() {
		const context = freshContext($("timeline"));
		const { clientWidth: width, clientHeight } = $("timeline");
		const height = clientHeight - AXIS;
		const scale = width / data.timeline.slices;
		context.fillStyle = styleValue("--panel");
		context.fillRect(0, 0, width, height);
		this.drawBars(context, scale * this.slicesPerBar, height);
		if (data.heap && !heap.showsMoment) this.drawLive(context, scale, height);
		this.drawAxis(context, width, height);
		const range = this.dragged ?? state.range;
		if (!range) return;
		const [left, right] = range.map((slice) => slice * scale);
		context.fillStyle = styleValue("--page");
		context.globalAlpha = 0.7;
		context.fillRect(0, 0, left, height);
		context.fillRect(right, 0, width - right, height);
		context.globalAlpha = 1;
		context.strokeStyle = styleValue("--accent");
		context.lineWidth = 1.5;
		context.strokeRect(left, 1, right - left, height - 1);
	},

	drawBars(context, barWidth, height) {
		const scale = (height - 4) / Math.max(1, ...this.bars.map((bar) => bar.all));
		const plain = view.found ? mutedColour() : barColour();
		for (const [part, colour] of [
			["all", plain],
			["matched", matchColour()],
		]) {
			context.fillStyle = colour;
			this.bars.forEach((bar, i) =>
				context.fillRect(
					i * barWidth,
					height,
					heap.showsMoment ? Math.ceil(barWidth) + 0.5 : Math.max(barWidth - 1, 1),
					-bar[part] * scale,
				),
			);
		}
	},

	drawLive(context, sliceWidth, height) {
		const scale = (height - 4) / Math.max(1, ...this.live);
		context.beginPath();
		this.live.forEach((bytes, i) => {
			context.lineTo(i * sliceWidth, height - 1 - bytes * scale);
			context.lineTo((i + 1) * sliceWidth, height - 1 - bytes * scale);
		});
		context.strokeStyle = styleValue("--less");
		context.lineWidth = 1.5;
		context.stroke();
	},

	drawAxis(context, width, height) {
		const { startNs: start, sliceNs, slices } = data.timeline;
		const end = start + slices * sliceNs;
		const least = Math.max(sliceNs, ((end - start) * 80) / width);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
		context.font = "11px system-ui, sans-serif";
		context.fillStyle = styleValue("--faint");
		for (let ns = Math.ceil(start / step) * step; ns < end; ns += step) {
			const x = Math.round(((ns - start) / (end - start)) * width);
			context.fillRect(x, height, 1, 5);
			if (x + 40 < width) context.fillText(moment(ns), x + 4, height + 10);
		}
	},

	sliceAt({ offsetX }) {
		const { slices } = data.timeline;
		return Math.max(
			0,
			Math.min(
				slices,
				Math.round((offsetX / $("timeline").clientWidth) * slices),
			),
		);
	},

	// Moves the range, or only its end, by a twentieth of the recording.
	nudge(sign, onlyEnd) {
		const { slices } = data.timeline;
		const step = Math.ceil(slices / 20);
		if (!state.range)
			return go({ range: sign > 0 ? rangeOrWhole(0, step) : rangeOrWhole(slices - step, slices) });
		const [from, to] = state.range;
		const room = sign > 0 ? slices - to : onlyEnd ? to - from - 1 : from;
		const by = sign * Math.min(step, room);
		go({ range: rangeOrWhole(onlyEnd ? from : from + by, to + by) });
	},

	listen() {
		const canvas = $("timeline");
		let anchor = 0;
		canvas.addEventListener("pointerdown", (event) => {
			if (event.button) return;
			canvas.setPointerCapture(event.pointerId);
			anchor = this.sliceAt(event);
			this.dragged = [anchor, anchor];
		});
		canvas.addEventListener("pointermove", (event) => {
			if (!this.dragged) return;
			this.dragged = [anchor, this.sliceAt(event)].sort((a, b) => a - b);
			showChip("range", rangeText(this.dragged));
			this.draw();
		});
		canvas.addEventListener("lostpointercapture", () => {
			const range = this.dragged;
			if (!range) return;
			this.dragged = null;
			go({ range: range[0] < range[1] ? rangeOrWhole(...range) : null });
		});
		canvas.addEventListener("keydown", (event) => {
			const sign = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
			if (!sign || event.altKey) return;
			event.preventDefault();
			this.nudge(sign, event.shiftKey);
		});
		new ResizeObserver(() => this.draw()).observe(canvas);
	},
};
