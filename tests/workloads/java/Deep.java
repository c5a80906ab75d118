/** Works at the end of as many calls as its argument says. */
public class Deep {
	static volatile long count;

	static int descend(int levels) {
		if (levels > 0)
			return descend(levels - 1) + 1;
		for (int i = 0; i < 200000; i++)
			count++;
		return 0;
	}

	public static void main(String[] arguments) {
		for (int i = 0; i < 500; i++)
			descend(Integer.parseInt(arguments[0]));
	}
}
