import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.zip.Deflater;

/**
 * Spends parts of the given seconds in each kind of frame, and prints each part's share by its own
 * clock, in JSON. It is run with compilation of interpreted() forbidden.
 */
public class Shares {
	static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
	static final Map<String, Long> used = new TreeMap<>();
	static final byte[] text = new byte[1 << 16], copy = new byte[1 << 17];
	static final IntUnaryOperator[] steps = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7};
	static long sink;

	static long fibonacci(int n) {
		return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	}

	static long divide(long a, long b) {
		return Long.MAX_VALUE / (a | 1) / (b | 1) + a; // DIVIDE
	}

	static void inlining() {
		long sum = sink;
		for (int i = 0; i < 50_000; i++)
			sum = divide(sum & 1023, i); // CALL
		sink = sum;
	}

	static void interpreted() {
		for (int i = 0; i < 100_000; i++)
			sink += i; // ADD
	}

	static void compress() {
		Deflater deflater = new Deflater();
		deflater.setInput(text);
		deflater.finish();
		sink += deflater.deflate(copy);
		deflater.end();
	}

	static void stubs() {
		for (int i = 0; i < 20_000; i++)
			System.arraycopy(text, steps[i & 3].applyAsInt(i) & 1023, copy, 0, 300 + i % 64);
	}

	static void timed(String name, double seconds, Runnable work) {
		long start = CLOCK.getCurrentThreadCpuTime(), now;
		do
			work.run();
		while ((now = CLOCK.getCurrentThreadCpuTime()) - start < seconds * 1e9);
		used.merge(name, now - start, Long::sum);
	}

	public static void main(String[] arguments) {
		double round = Double.parseDouble(arguments[0]) / 4;
		new Random(1).nextBytes(text);
		for (int i = 0; i < 4; i++) {
			timed("fibonacci", 0.3 * round, () -> sink += fibonacci(26));
			timed("inlining", 0.25 * round, Shares::inlining);
			timed("interpreted", 0.2 * round, Shares::interpreted);
			timed("compress", 0.1 * round, Shares::compress);
			timed("stubs", 0.15 * round, Shares::stubs);
		}
		long whole = used.values().stream().mapToLong(part -> part).sum();
		used.forEach((name, part) ->
			System.out.println("{\"" + name + "\": " + 100.0 * part / whole + "}"));
	}
}
