// Differentiates and simplifies expressions: sealed records, nested patterns and guards.
import java.util.SplittableRandom;

public class SymbolicAlgebra {
    sealed interface Term {}

    record Constant(long value) implements Term {}

    record Variable(int index) implements Term {}

    record Negation(Term operand) implements Term {}

    record Sum(Term left, Term right) implements Term {}

    record Product(Term left, Term right) implements Term {}

    static Term generate(SplittableRandom random, int depth) {
        return switch (depth == 0 ? random.nextInt(2) : 1 + random.nextInt(9)) {
            case 0 -> new Constant(random.nextInt(4));
            case 1 -> new Variable(random.nextInt(3));
            case 2 -> new Negation(generate(random, depth - 1));
            case 3, 4, 5, 6 -> new Sum(generate(random, depth - 1), generate(random, depth - 1));
            default -> new Product(generate(random, depth - 1), generate(random, depth - 1));
        };
    }

    static Term derivative(Term term, int by) {
        return switch (term) {
            case Constant _ -> new Constant(0);
            case Variable(int index) -> new Constant(index == by ? 1 : 0);
            case Negation(Term a) -> new Negation(derivative(a, by));
            case Sum(Term a, Term b) -> new Sum(derivative(a, by), derivative(b, by));
            case Product(Term a, Term b) ->
                new Sum(new Product(derivative(a, by), b), new Product(a, derivative(b, by)));
        };
    }

    static Term rewrite(Term term) {
        return switch (term) {
            case Negation(Constant(long a)) -> new Constant(-a);
            case Negation(Negation(Term a)) -> a;
            case Sum(Constant(long a), Constant(long b)) -> new Constant(a + b);
            case Sum(Constant(long a), Term b) when a == 0 -> b;
            case Sum(Term a, Constant b) -> rewrite(new Sum(b, a));
            case Sum(Term a, Term b) when a.equals(b) -> new Product(new Constant(2), a);
            case Product(Constant(long a), Constant(long b)) -> new Constant(a * b);
            case Product(Constant a, Term _) when a.value() == 0 -> a;
            case Product(Constant(long a), Term b) when a == 1 -> b;
            case Product(Term a, Constant b) -> rewrite(new Product(b, a));
            default -> term;
        };
    }

    static Term simplify(Term term) {
        return switch (term) {
            case Constant _, Variable _ -> term;
            case Negation(Term a) -> rewrite(new Negation(simplify(a)));
            case Sum(Term a, Term b) -> rewrite(new Sum(simplify(a), simplify(b)));
            case Product(Term a, Term b) -> rewrite(new Product(simplify(a), simplify(b)));
        };
    }

    static long evaluate(Term term, long[] point) {
        return switch (term) {
            case Constant(long value) -> value;
            case Variable(int index) -> point[index];
            case Negation(Term a) -> -evaluate(a, point);
            case Sum(Term a, Term b) -> evaluate(a, point) + evaluate(b, point);
            case Product(Term a, Term b) -> evaluate(a, point) * evaluate(b, point);
        };
    }

    static long run(int scale) {
        SplittableRandom random = new SplittableRandom(77);
        long checksum = 0;
        for (int i = 0; i < 4000 * scale; i++) {
            Term term = generate(random, 7);
            for (int by = 0; by < 3; by++) {
                term = simplify(derivative(term, by));
                checksum = checksum * 31 + evaluate(term, new long[] {i, 3, -7});
            }
        }
        return checksum;
    }

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        int scale = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            long result = run(scale);
            System.err.println("round " + (System.nanoTime() - start));
            if (round > 0 && result != checksum) {
                throw new IllegalStateException("checksum changed from " + checksum + " to " + result);
            }
            checksum = result;
        }
        System.out.println("checksum " + checksum);
    }
}
