// A bytecode interpreter: one switch in a loop, over a stack of longs. It follows Collatz sequences.
public class StackMachine {
    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, REMAINDER = 5, AND = 6,
            SHIFT = 7, LESS = 8, JUMP = 9, JUMP_IF_ZERO = 10, CALL = 11, RETURN = 12, HALT = 13;
    static final int LIMIT = 0, HASH = 1, N = 2, STEPS = 3;

    static final int[] PROGRAM = {
        /*  0 */ LOAD, LIMIT, JUMP_IF_ZERO, 27,
        /*  4 */ LOAD, HASH, PUSH, 1_000_003, MULTIPLY, CALL, 30, ADD,
        /* 12 */ PUSH, Integer.MAX_VALUE, REMAINDER, STORE, HASH,
        /* 17 */ LOAD, LIMIT, PUSH, -1, ADD, STORE, LIMIT, JUMP, 0, HALT,
        /* 27 */ LOAD, HASH, HALT,
        /* 30 */ LOAD, LIMIT, STORE, N, PUSH, 0, STORE, STEPS,
        /* 38 */ PUSH, 1, LOAD, N, LESS, JUMP_IF_ZERO, 80,
        /* 45 */ LOAD, STEPS, PUSH, 1, ADD, STORE, STEPS,
        /* 52 */ LOAD, N, PUSH, 1, AND, JUMP_IF_ZERO, 71,
        /* 59 */ LOAD, N, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, N, JUMP, 38,
        /* 71 */ LOAD, N, PUSH, 1, SHIFT, STORE, N, JUMP, 38,
        /* 80 */ LOAD, STEPS, RETURN,
    };

    static long execute(int[] code, long[] variables) {
        long[] stack = new long[16];
        int[] returns = new int[4];
        int pc = 0, top = -1, depth = 0;
        while (true) {
            switch (code[pc++]) {
                case PUSH -> stack[++top] = code[pc++];
                case LOAD -> stack[++top] = variables[code[pc++]];
                case STORE -> variables[code[pc++]] = stack[top--];
                case ADD -> stack[--top] += stack[top + 1];
                case MULTIPLY -> stack[--top] *= stack[top + 1];
                case REMAINDER -> stack[--top] %= stack[top + 1];
                case AND -> stack[--top] &= stack[top + 1];
                case SHIFT -> stack[--top] >>= stack[top + 1];
                case LESS -> stack[--top] = stack[top] < stack[top + 1] ? 1 : 0;
                case JUMP -> pc = code[pc];
                case JUMP_IF_ZERO -> pc = stack[top--] == 0 ? code[pc] : pc + 1;
                case CALL -> {
                    returns[depth++] = pc + 1;
                    pc = code[pc];
                }
                case RETURN -> pc = returns[--depth];
                case HALT -> {
                    return stack[top];
                }
                default -> throw new IllegalStateException("bad instruction at " + (pc - 1));
            }
        }
    }

    static long run(int scale) {
        long checksum = 0;
        for (int i = 0; i < 10 * scale; i++) {
            checksum = checksum * 31 + execute(PROGRAM, new long[] {4000, i, 0, 0});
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
