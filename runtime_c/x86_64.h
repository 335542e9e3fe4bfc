/* What the runtime's C needs to know of the CPU. Included by threads.h. */
#pragma once

/* Records the callee-saved registers, which may hold references. */
#define CPU_SAVE_EXIT(exit)                                                                        \
    do {                                                                                           \
        (exit).frame_pointer = __builtin_frame_address(0);                                         \
        __asm__ volatile("mov %%rsp, %0; mov %%rbx, 0(%1); mov %%r12, 8(%1); mov %%r13, 16(%1);"   \
                         "mov %%r14, 24(%1); mov %%r15, 32(%1)"                                    \
                         : "=m"((exit).stack_pointer)                                              \
                         : "a"((exit).registers)                                                   \
                         : "memory");                                                              \
    } while (0)

static inline void cpu_pause(void) { __builtin_ia32_pause(); }

/* Java code takes every argument in an integer register or stack word, and returns this. */
typedef struct {
    Value value;
    uint64_t exception;
} Result;

/* The entry of every method without compiled code. It calls `run_method`. */
void cpu_generic_entry(void);

/* Calls a method's entry. */
Result cpu_call_java(Method *method, const Value *arguments, size_t count);

/* Calls a C function. `letters` has a descriptor letter for each argument; pointers are 'J'. */
Value cpu_call_c(void *function, const char *letters, const Value *arguments, char result);

/* The same for a caller that has assigned the registers itself. */
typedef struct {
    uint64_t integers[6], floats[8];
    const uint64_t *stack;
    uint64_t stack_count;
    uint64_t integer_results[2], float_results[2];
} CpuCall;
void cpu_call(void *function, CpuCall *call);

/* The instruction at which a signal arrived, from its handler's context. */
void *cpu_interrupted_at(const void *context);

typedef struct {
    const uintptr_t *stack_pointer;
    void *frame_pointer;
} CpuStack;
CpuStack cpu_interrupted_stack(const void *context);

/* At an instruction that sets up or takes down a frame: how many words lie on the stack above the
 * return address. Otherwise -1. */
int cpu_words_before_return(const uint8_t *instruction);
bool cpu_starts_with_frame(const uint8_t *function);

/* Where the direct call that returns there went, or null if it was no such call. */
const void *cpu_call_target(const uint8_t *return_address);

void cpu_set_thread_register(Thread *thread);

enum { CPU_JUMP_SIZE = 16 };
void cpu_write_jump(void *place, const void *target);

/* Writes a method entry that sets a flag and then gives way to `start`. All are below 2 GB. */
enum { CPU_FIRST_ENTRY_SIZE = 27 };
void cpu_write_first_entry(void *place, const void *start, uint32_t *flag);

/* How many callee-saved registers a function stores right below its frame pointer. */
uint32_t cpu_saved_registers(const uint8_t *function);

/* Identifies the features that compiled code may use. */
Key cpu_key(Key seed);
