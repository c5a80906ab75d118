import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.function.LongSupplier;

/**
 * For the given seconds, loads, runs and unloads classes that differ only in their names, so that
 * the JVM puts each where another has been. A class whose number starts with N runs below viaN.
 */
public class Unload {
	public static class Round000000 implements LongSupplier {
		static long leaf000000(long x) {
			return x * x % 1009;
		}

		static long top000000(long x) {
			for (int i = 0; i < 500; i++)
				x += leaf000000(x + i);
			return x;
		}

		public long getAsLong() {
			long sum = 0;
			for (int i = 0; i < 2000; i++)
				sum += top000000(i);
			return sum;
		}
	}

	static class Loader extends ClassLoader {
		Class<?> define(String bytes) {
			byte[] code = bytes.getBytes(StandardCharsets.ISO_8859_1);
			return defineClass(null, code, 0, code.length);
		}
	}

	static long via1(LongSupplier round) {
		return round.getAsLong();
	}

	static long via2(LongSupplier round) {
		return round.getAsLong();
	}

	public static void main(String[] arguments) throws Exception {
		byte[] template = Unload.class.getResourceAsStream("Unload$Round000000.class").readAllBytes();
		long end = System.nanoTime() + (long)(Double.parseDouble(arguments[0]) * 1e9);
		long expected = new Round000000().getAsLong();
		Random random = new Random(1);
		for (int i = 0; i < 30 || System.nanoTime() < end; i++) {
			int via = 1 + random.nextInt(2);
			String bytes = new String(template, StandardCharsets.ISO_8859_1)
				.replace("000000", Integer.toString(via * 100_000 + i % 100_000));
			LongSupplier round =
				(LongSupplier)new Loader().define(bytes).getConstructor().newInstance();
			if ((via == 1 ? via1(round) : via2(round)) != expected)
				throw new AssertionError("another result in round " + i);
			round = null;
			System.gc();
		}
		System.out.println("ok");
	}
}
