import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * For the given seconds, goes down a chain of short methods, each of which calls the next in
 * another way. Every true stack holds step1 to some stepN in order, and each once. With a second
 * argument, it does so in virtual threads that yield at the bottom.
 */
public class Calls {
	interface Third {
		long step3(int n) throws Throwable;
	}

	abstract static class Fourth {
		abstract long step4(int n) throws Throwable;
	}

	static class Thrown extends Exception {
		Thrown() {
			super(null, null, false, false);
		}
	}

	static final Third[] thirds = {
		new Third() { public long step3(int n) throws Throwable { return fourths[n % 3].step4(n); } },
		new Third() { public long step3(int n) throws Throwable { return fourths[n % 2].step4(n); } },
		new Third() { public long step3(int n) throws Throwable { return fourths[n / 3 % 3].step4(n); } },
	};
	static final Fourth[] fourths = {
		new Fourth() { long step4(int n) throws Throwable { return (long)fifth.invokeExact(n); } },
		new Fourth() { long step4(int n) throws Throwable { return (Long)reflected.invoke(null, n); } },
		new Fourth() { long step4(int n) throws Throwable { return step5(n); } },
	};
	static final Object[] kept = new Object[1 << 16];
	static MethodHandle fifth;
	static Method reflected;
	static boolean yields;

	static long step1(int n) throws Throwable {
		long sum = 0;
		for (int i = 0; i < 1000; i++)
			sum += step2(n + i);
		return sum;
	}

	static long step2(int n) throws Throwable {
		return thirds[n / 7 % 3].step3(n);
	}

	static long step5(int n) {
		try {
			return step6(n, 1, 2, 3, 4, 5, 6, 7, 8.0);
		} catch (Thrown | NullPointerException | ArithmeticException exception) {
			return 1;
		}
	}

	/** Some of its arguments go on the stack. */
	static long step6(int n, long a, long b, long c, long d, long e, long f, long g, double h)
		throws Thrown {
		synchronized (new Object()) {
			kept[n * 31 & 0xffff] = kept[n * 17 & 0xffff];
		}
		return step7(n) + a + b + c + d + e + f + g + (long)h;
	}

	static long step7(int n) throws Thrown {
		if (yields && n % 64 == 0)
			Thread.yield();
		return step8(n) + 1;
	}

	static long step8(int n) throws Thrown {
		int[] numbers = n % 1021 == 0 ? null : new int[n % 64 + 1];
		kept[n & 0xffff] = numbers = Arrays.copyOf(numbers, 40);
		if (n % 37 == 0)
			throw new Thrown();
		return 1000 / (n % 509) + (long)Math.pow(n, 0.3) + (long)Math.sin(n) + n * 1.5f % 7 > 0
			? System.identityHashCode(numbers) >>> 31 : System.nanoTime() >>> 63;
	}

	static int overflow(int depth) {
		return overflow(depth + 1) + 1;
	}

	static Void run(long end) throws Exception {
		try {
			long expected = step1(0);
			for (int n = 0; System.nanoTime() < end; n = (n + 1000) % 1_000_000)
				if (step1(n) != expected && n == 0)
					throw new AssertionError("another result");
			return null;
		} catch (Throwable error) {
			throw new Exception(error);
		}
	}

	public static void main(String[] arguments) throws Exception {
		fifth = MethodHandles.lookup().findStatic(Calls.class, "step5",
			MethodType.methodType(long.class, int.class));
		reflected = Calls.class.getDeclaredMethod("step5", int.class);
		yields = arguments.length > 1;
		try {
			overflow(0);
		} catch (StackOverflowError expected) {
			// The JVM's guard pages still work.
		}
		long end = System.nanoTime() + (long)(Double.parseDouble(arguments[0]) * 1e9);
		if (yields) {
			ExecutorService threads = (ExecutorService)Executors.class
				.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
			var first = threads.submit(() -> run(end));
			threads.submit(() -> run(end)).get();
			first.get();
		} else {
			run(end);
		}
		System.out.println("ok");
	}
}
