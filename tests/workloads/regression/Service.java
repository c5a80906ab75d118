import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;

/** Service MS: score() spends that much CPU time, nearly all of it in the JDK's sort. */
public class Service {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static long sink;

    static void parse() {
        long end = THREADS.getCurrentThreadCpuTime() + 200_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 100_000; i++)
                sink = sink * 31 + i;
    }

    static void score(long ms) {
        int[] numbers = new int[20_000];
        long end = THREADS.getCurrentThreadCpuTime() + ms * 1_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < numbers.length; i++)
                numbers[i] = i * i * 1_000_003 ^ (int) sink++;
            Arrays.sort(numbers);
        }
    }

    public static void main(String[] args) {
        parse();
        score(Long.parseLong(args[0]));
    }
}
