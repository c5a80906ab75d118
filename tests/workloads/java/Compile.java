import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.zip.CRC32;
import javax.tools.ToolProvider;

/**
 * Runs javac on a source of its own making for the given seconds, and at least once. Prints the
 * class file's checksum, which must be the same each time.
 */
public class Compile {
	static final String METHOD = String.join("\n",
		"static <T extends Comparable<T>> Map<String, List<T>> group#(Collection<T> all) {",
		"  try (Stream<T> items = all.stream()) {",
		"    switch (all.toString()) { case \"a#\": return null; default: }",
		"    return items.filter(x -> x.hashCode() > #).sorted(Comparator.reverseOrder())",
		"      .collect(Collectors.groupingBy(x -> x + \"#\", TreeMap::new, Collectors.toList()));",
		"  }",
		"}\n");

	static long compile(Path source) throws IOException {
		if (ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()) != 0)
			throw new AssertionError("javac failed");
		CRC32 checksum = new CRC32();
		checksum.update(Files.readAllBytes(Paths.get("Made.class")));
		return checksum.getValue();
	}

	public static void main(String[] arguments) throws IOException {
		StringBuilder text = new StringBuilder("import java.util.*; import java.util.stream.*;");
		text.append("class Made {\n");
		for (int i = 0; i < 60; i++)
			text.append(METHOD.replace("#", Integer.toString(i)));
		Path source = Files.writeString(Paths.get("Made.java"), text.append("}"));
		long end = System.nanoTime() + (long)(Double.parseDouble(arguments[0]) * 1e9);
		long first = compile(source);
		while (System.nanoTime() < end)
			if (compile(source) != first)
				throw new AssertionError("another class file");
		System.out.println(first);
	}
}
