// usage: node --expose-gc replacing.js. Makes pairs of functions and drops them, so that V8 puts
// new code where old code was. callerN only ever calls generatedN.
for (let i = 0; i < 40; i++) {
	const caller = new Function(`
		function generated${i}(count) {
			let sum = 0;
			for (let k = 0; k < count; k++)
				sum = (sum * 31 + k + ${i}) | 0;
			return sum;
		}
		return function caller${i}() {
			return generated${i}(100000) + 1;
		}`)();
	for (let round = 0; round < 60; round++)
		caller();
	gc();
}
