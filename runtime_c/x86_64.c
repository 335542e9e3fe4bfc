/* Calling conventions and other machine code. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "calls.h"

/* The entry slides the return address down, so that the argument registers and the arguments on
 * the stack form one array. */
__asm__(".text\n"
        ".globl cpu_generic_entry\n.hidden cpu_generic_entry\n.type cpu_generic_entry, @function\n"
        "cpu_generic_entry:\n"
        "  pop %r11; push %r9; push %r8; push %rcx; push %rdx; push %rsi; push %rdi; push %r11\n"
        "  push %rbp; mov %rsp, %rbp\n"
        "  mov %r10, %rdi; lea 16(%rbp), %rsi; call run_method\n"
        "  pop %rbp; pop %r11; add $48, %rsp; push %r11; ret\n"
        ".size cpu_generic_entry, . - cpu_generic_entry\n"

        ".globl cpu_call_java\n.hidden cpu_call_java\n.type cpu_call_java, @function\n"
        "cpu_call_java:\n"
        "  push %rbp; mov %rsp, %rbp\n"
        "  mov %rdi, %r10; mov %rsi, %r11; mov %rdx, %rax\n"
        "  cmp $6, %rax; jbe 2f\n"
        "  test $1, %al; jz 1f; push $0\n"
        "1: push -8(%r11, %rax, 8); dec %rax; cmp $6, %rax; ja 1b\n"
        "2: test %eax, %eax; jz 3f; mov (%r11), %rdi\n"
        "  cmp $1, %eax; je 3f; mov 8(%r11), %rsi\n"
        "  cmp $2, %eax; je 3f; mov 16(%r11), %rdx\n"
        "  cmp $3, %eax; je 3f; mov 24(%r11), %rcx\n"
        "  cmp $4, %eax; je 3f; mov 32(%r11), %r8\n"
        "  cmp $5, %eax; je 3f; mov 40(%r11), %r9\n"
        "3: call *(%r10)\n"
        "  leave; ret\n"
        ".size cpu_call_java, . - cpu_call_java\n"

        ".globl cpu_call\n.hidden cpu_call\n.type cpu_call, @function\n"
        "cpu_call:\n"
        "  push %rbp; mov %rsp, %rbp; push %rbx; push %rbx\n"
        "  mov %rdi, %r11; mov %rsi, %rbx\n"
        "  mov 112(%rbx), %rsi; mov 120(%rbx), %rax\n"
        "  test %rax, %rax; jz 2f\n"
        "  test $1, %al; jz 1f; push $0\n"
        "1: push -8(%rsi, %rax, 8); dec %rax; jnz 1b\n"
        "2: mov (%rbx), %rdi; mov 8(%rbx), %rsi; mov 16(%rbx), %rdx\n"
        "  mov 24(%rbx), %rcx; mov 32(%rbx), %r8; mov 40(%rbx), %r9\n"
        "  movq 48(%rbx), %xmm0; movq 56(%rbx), %xmm1; movq 64(%rbx), %xmm2\n"
        "  movq 72(%rbx), %xmm3; movq 80(%rbx), %xmm4; movq 88(%rbx), %xmm5\n"
        "  movq 96(%rbx), %xmm6; movq 104(%rbx), %xmm7\n"
        "  mov $8, %eax; call *%r11\n"
        "  mov %rax, 128(%rbx); mov %rdx, 136(%rbx); movq %xmm0, 144(%rbx); movq %xmm1, 152(%rbx)\n"
        "  mov -8(%rbp), %rbx; leave; ret\n"
        ".size cpu_call, . - cpu_call\n");

_Static_assert(offsetof(Method, entry) == 0, "cpu_call_java");
_Static_assert(offsetof(CpuCall, stack) == 112 && offsetof(CpuCall, float_results) == 144,
               "cpu_call");

Value cpu_call_c(void *function, const char *letters, const Value *arguments, char result) {
    enum { MOST_ARGUMENTS = 255 + 2 };
    size_t integers = 0, floats = 0;
    uint64_t stack[MOST_ARGUMENTS];
    CpuCall call;
    call.stack = stack;
    call.stack_count = 0;
    for (size_t i = 0; letters[i]; i++) {
        bool is_float = letters[i] == 'F' || letters[i] == 'D';
        if (is_float && floats < COUNT_OF(call.floats))
            call.floats[floats++] = arguments[i].bits;
        else if (!is_float && integers < COUNT_OF(call.integers))
            call.integers[integers++] = arguments[i].bits;
        else
            stack[call.stack_count++] = arguments[i].bits;
    }
    cpu_call(function, &call);
    bool returns_float = result == 'F' || result == 'D';
    return (Value){.bits = returns_float ? call.float_results[0] : call.integer_results[0]};
}

void *cpu_interrupted_at(const void *context) {
    return (void *)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

CpuStack cpu_interrupted_stack(const void *context) {
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (CpuStack){(const uintptr_t *)registers[REG_RSP], (void *)registers[REG_RBP]};
}

enum { PUSH_RBP = 0x55, POP_RBP = 0x5d, RET = 0xc3, CALL = 0xe8, JMP = 0xe9 };

int cpu_words_before_return(const uint8_t *instruction) {
    static const uint8_t set_rbp[] = {0x48, 0x89, 0xe5}, vzeroupper_ret[] = {0xc5, 0xf8, 0x77, RET};
    if (!memcmp(instruction, set_rbp, sizeof set_rbp)) return 1;
    bool is_bare = *instruction == PUSH_RBP || *instruction == RET ||
                   (*instruction == JMP && instruction[-1] == POP_RBP) ||
                   !memcmp(instruction, vzeroupper_ret, sizeof vzeroupper_ret);
    return is_bare ? 0 : -1;
}

bool cpu_starts_with_frame(const uint8_t *function) { return *function == PUSH_RBP; }

const void *cpu_call_target(const uint8_t *return_address) {
    int32_t distance;
    memcpy(&distance, return_address - 4, 4);
    return return_address[-5] == CALL ? return_address + distance : NULL;
}

void cpu_set_thread_register(Thread *thread) {
    if (syscall(SYS_arch_prctl, ARCH_SET_GS, thread)) fatal("cannot set the %%gs register");
}

void cpu_write_jump(void *place, const void *target) {
    static const uint8_t jump_through_next_word[8] = {0xff, 0x25, 0x02, 0, 0, 0, 0xcc, 0xcc};
    memcpy(place, jump_through_next_word, 8);
    memcpy((char *)place + 8, &target, 8);
}

void cpu_write_first_entry(void *place, const void *start, uint32_t *flag) {
    uint8_t code[CPU_FIRST_ENTRY_SIZE] = {
        0xc6, 0x04, 0x25, 0,    0,    0, 0, 1, /* movb $1, flag */
        0xb8, 0,    0,    0,    0,             /* mov $place, %eax */
        0x41, 0xbb, 0,    0,    0,    0,       /* mov $start, %r11d */
        0xf0, 0x4d, 0x0f, 0xb1, 0x1a,          /* lock cmpxchg %r11, (%r10) */
        0x41, 0xff, 0xe3,                      /* jmp *%r11 */
    };
    memcpy(code + 3, &flag, 4);
    memcpy(code + 9, &place, 4);
    memcpy(code + 15, &start, 4);
    memcpy(place, code, sizeof code);
}

uint32_t cpu_saved_registers(const uint8_t *function) {
    const uint8_t *next = function + 4; /* push %rbp; mov %rsp, %rbp */
    uint32_t count = 0;
    for (; next[0] == 0x53 || (next[0] == 0x41 && (next[1] & 0xfc) == 0x54); count++)
        next += next[0] == 0x53 ? 1 : 2;
    return count;
}

Key cpu_key(Key seed) {
    uint32_t words[7] = {0}, unused;
    __get_cpuid(1, &words[0], &unused, &words[1], &words[2]);
    __get_cpuid_count(7, 0, &unused, &words[3], &words[4], &unused);
    if (words[1] & bit_OSXSAVE) __asm__("xgetbv" : "=a"(words[5]), "=d"(words[6]) : "c"(0));
    return key_of_bytes(words, sizeof words, seed);
}
