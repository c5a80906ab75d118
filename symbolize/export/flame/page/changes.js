// What psym diff found. The page judges nothing itself.

const VERDICTS = ["noise", "more", "less"]; // by enum verdict

// For each measure, the change of each function, with its `rank` in psym diff's table.
const changes = {};

function loadChanges() {
	for (const [measure, flat] of Object.entries(data.diff.changes)) {
		changes[measure] = [];
		records(flat, 5, (fn, before, after, noise, verdict) => ({
			fn,
			before,
			after,
			noise,
			verdict: VERDICTS[verdict],
		})).forEach((change, rank) => (changes[measure][change.fn] = { ...change, rank }));
	}
}

const functionChange = (fn, measure) => (fn === NONE ? changes.whole[0] : changes[measure][fn]);

// Largest first.
const realChanges = (measure) =>
	changes[measure].filter(({ verdict }) => verdict !== "noise").sort((a, b) => a.rank - b.rank);

// The measure that the page opens on: a change that is spread over callees shows only in totals.
const leadingMeasure = () =>
	["charged", "total", "self"].find((measure) => realChanges(measure).length) ?? "charged";

// A box has the verdict of its function, if it moved the same way.
function changeOfPart(whole, before, after) {
	const agrees = whole.verdict === "more" ? after > before : after < before;
	return { before, after, whole, verdict: agrees ? whole.verdict : "noise" };
}
