"""What only the JDK's own code shows: its intrinsics, and streams that collapse into a loop."""

from pathlib import Path

SORTING = """
import java.security.MessageDigest;
import java.util.*;

class Sorting {
    public static void main(String[] args) throws Exception {
        var random = new SplittableRandom(1);
        double[] edges = {Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, -1e300, 1e300};
        long hash = 0;
        for (int round = 0; round < 300; round++) {
            int size = random.nextInt(3000), spread = 1 << random.nextInt(1, 30);
            long[] longs = new long[size];
            double[] doubles = new double[size];
            for (int i = 0; i < size; i++) {
                doubles[i] = i % 50 == 0 ? edges[i / 50 % 6] : random.nextInt(-spread, spread);
                longs[i] = (long) doubles[i];
            }
            Arrays.sort(longs, size / 9, size);
            Arrays.sort(doubles, 0, size - size / 9);
            hash = hash * 31 + Arrays.hashCode(longs) + Arrays.hashCode(doubles);
        }
        for (String name : List.of("MD5", "SHA-1", "SHA-384"))
            hash += Arrays.hashCode(MessageDigest.getInstance(name).digest(new byte[5_000_000]));
        System.out.println(hash);
    }
}
"""

TOTALS = """
import java.util.List;

class Totals {
    static long total(List<String> words) {
        return words.stream().mapToLong(String::length).sum();
    }

    public static void main(String[] args) {
        List<String> words = List.of("a", "bcd", "ef");
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += total(words);
        System.out.println(sum);
    }
}
"""


def test_sorts_and_digests(jvmjit, hotspot, compile_java, tmp_path: Path) -> None:
    arguments = "-cp", compile_java({"Sorting": SORTING}), "Sorting"
    output = jvmjit.output("-Xbatch", f"--jit-dump={tmp_path}", *arguments)
    assert output == hotspot.output(*arguments)
    code = "".join(path.read_text() for path in tmp_path.glob("*.ll"))
    for kernel in "partition_J", "small_sort_D", "md5_block", "sha512_block":
        assert "@kernel." + kernel in code


def test_a_short_stream_allocates_and_calls_nothing(jvmjit, compile_java, tmp_path: Path) -> None:
    arguments = "-cp", compile_java({"Totals": TOTALS}), "Totals"
    assert jvmjit.output("-Xbatch", f"--jit-dump={tmp_path}", *arguments) == "120000\n"
    (ssa,) = tmp_path.glob("Totals.total-*.ssa")
    assert not {"allocate", "call"} & set(ssa.read_text().split())


def test_nested_short_loops_are_not_all_unrolled(jvmjit, compile_java, tmp_path: Path) -> None:
    loops = "".join(f"for (int {i} = 0; {i} < 4; {i}++) " for i in "abcdefg")
    source = f"""class Nest {{
        static int mix(int h) {{ {loops} h = h * h + g; return h; }}
        public static void main(String[] args) {{ for (int i = 0; i < 300; i++) mix(i); }}
    }}"""
    jvmjit.output(
        "-Xbatch", f"--jit-dump={tmp_path}", "-cp", compile_java({"Nest": source}), "Nest"
    )
    sizes = [path.read_text().count("imul") for path in tmp_path.glob("Nest.mix-*.ssa")]
    assert sizes
    assert max(sizes) < 200
