// Live bytes, by the rules of profile/load/blocks.c. A block is live from `time` until `end`.

const heap = {
	// For two events the graph shows blocks that were live at one moment.
	get showsMoment() {
		return !!data.heap && state.event !== "alloc";
	},
	blocks: [],
	changes: [], // {time, bytes, block}, in order of time

	load() {
		const threadOf = new Map(threads.flatMap((t) => t.series.map(({ id }) => [id, t])));
		let time = 0;
		this.blocks = records(data.heap.blocks, 6, (step, life, wasFreed, weight, node, id) => ({
			time: (time += step),
			end: life ? time + life : Infinity,
			wasFreed,
			weight: data.weights[weight],
			node: node + 1,
			thread: threadOf.get(id),
		}));
		this.changes = [];
		for (const block of this.blocks) {
			this.changes.push({ time: block.time, bytes: block.weight, block });
			if (block.end < Infinity)
				this.changes.push({ time: block.end, bytes: -block.weight, block });
		}
		this.changes.sort((a, b) => a.time - b.time);
	},

	// Calls visit(time, bytes) for each new level of the blocks that `counts` accepts.
	forEachLevel(counts, visit) {
		let level = 0;
		this.changes.forEach(({ time, bytes, block }, i) => {
			if (counts(block)) level += bytes;
			if (this.changes[i + 1]?.time !== time) visit(time, level);
		});
	},

	timesOf(range) {
		const { fromNs, toNs = Infinity, slices } = data.timeline;
		return range
			? [sliceTime(range[0]), range[1] < slices ? sliceTime(range[1]) : toNs]
			: [fromNs, toNs];
	},

	// The earliest of the highest levels in the range. Thinned blocks give only that of all threads.
	peak(chosen, range) {
		const [from, to] = this.timesOf(range);
		const counted = new Set(data.heap.isThinned ? threads : chosen);
		const peak = { time: from, bytes: 0 };
		this.forEachLevel(
			({ thread }) => counted.has(thread),
			(time, bytes) => {
				if (time <= from) peak.bytes = bytes;
				else if (time < to && bytes > peak.bytes) Object.assign(peak, { time, bytes });
			},
		);
		return peak;
	},

	// As forEachWeight, for showsMoment.
	forEachWeight(chosen, range, visit) {
		const [from, to] = this.timesOf(range);
		const isPeak = state.event === "alloc-peak";
		const moment = isPeak ? this.peak(chosen, range).time : to - 1;
		const counted = new Set(chosen);
		for (const { time, end, wasFreed, weight, node, thread } of this.blocks) {
			const isLive = moment === Infinity ? !wasFreed : time <= moment && moment < end;
			if (isLive && (isPeak || time >= from) && counted.has(thread))
				visit(thread, node, weight);
		}
	},

	// The highest level in each slice, of the blocks that `counts` accepts.
	levels(counts) {
		const { startNs, sliceNs, slices } = data.timeline;
		const highest = new Float64Array(slices);
		let [done, level] = [0, 0];
		this.forEachLevel(counts, (time, bytes) => {
			const position = (time - startNs) / sliceNs;
			for (; done < Math.min(position, slices); done++) highest[done] = level;
			const slice = Math.floor(position);
			if (slice >= 0 && slice < slices) highest[slice] = Math.max(highest[slice], bytes);
			level = bytes;
		});
		return highest.fill(level, done);
	},
};
