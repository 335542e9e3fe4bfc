/* Links a CodeTable to this run's records and copies it into executable memory. */
#include <sys/mman.h>

#include "classes/preparation.h"
#include "jit.h"

enum { MAX_RUNTIME_FUNCTIONS = 256 };

uint32_t *code_index;
static uintptr_t code_top = CODE_START + MAX_RUNTIME_FUNCTIONS * CPU_JUMP_SIZE; /* atomic */

/* The runtime is too far away for a 32-bit call, so the space starts with a jump to each function.
 */
void code_space_create(void) {
    size_t size = CODE_END - CODE_START;
    char *space = reserve_memory(CODE_START, size, PROT_READ | PROT_WRITE | PROT_EXEC);
    code_index =
        reserve_memory(0, size / CODE_ALIGNMENT * sizeof *code_index, PROT_READ | PROT_WRITE);
    madvise(space, size, MADV_HUGEPAGE);
    for (uint32_t i = 0; runtime_function_name(i); i++)
        cpu_write_jump(space + i * CPU_JUMP_SIZE, runtime_function(i));
}

static uint64_t read_bytes(Ref object, uint32_t offset, uint32_t size, bool *holds) {
    uint64_t value = 0;
    *holds = object && offset + size <= object_size(object);
    if (*holds) memcpy(&value, address_of(object) + offset, size);
    return value;
}

/* The value of a step whose inputs hold. Unless it says otherwise, 0 means that it has failed. */
static uint64_t take_step(const Code *code, const LinkStep *step, uint64_t a, uint64_t b,
                          bool *holds) {
    Class *type = (Class *)a;
    Method *method = (Method *)a;
    switch ((StepKind)step->kind) {
    case STEP_CODE: return CODE_START;
    case STEP_RUNTIME: return CODE_START + step->number * CPU_JUMP_SIZE;
    case STEP_OWN_CLASS:
        return code->method->holder->mirror ? ADDRESS(code->method->holder) : 0; /* if unloaded */
    case STEP_CLASS:
        return ADDRESS(
            class_by_key(ITEMS(Key, code->table, code->table->keys)[step->a], step->number));
    case STEP_NUMBER: *holds = true; return (uint64_t)step->b << 32 | step->number;
    case STEP_METHOD: return ADDRESS(&type->methods[step->number]);
    case STEP_FIELD: return ADDRESS(&type->fields[step->number]);
    case STEP_ENTRY: return resolve_entry_quietly(type, step->number);
    case STEP_DATA: return method_data(a, step->number, step->b);
    case STEP_SITE: return link_site_quietly(method->data + step->b, method, step->number);
    case STEP_DATA_WORD: return method->data[step->number];
    case STEP_MIRROR: return type->mirror;
    case STEP_READ: return read_bytes(a, step->number, step->b, holds);
    case STEP_CLASS_OF: return a ? ADDRESS(class_of(a)) : 0;
    case STEP_CHECK_INITIALIZED: return LOAD_ACQUIRE(type->state) == STATE_INITIALIZED;
    case STEP_READY: return READY;
    case STEP_VIRTUAL:
        return is_subtype(type, ((Method *)b)->holder) ? ADDRESS(virtual_target(type, (Method *)b))
                                                       : 0;
    case STEP_CHECK_BOTH: return true;
    case STEP_CHECK_EQUAL: return a == b;
    case STEP_CHECK_UNEQUAL: return a != b;
    case STEP_CHECK_SUBTYPE: return is_subtype(type, (Class *)b) == step->number;
    }
    return 0;
}

static uint32_t first_input(const LinkStep *step) {
    return step->kind >= STEP_METHOD ? step->a : 0;
}
static uint32_t second_input(const LinkStep *step) {
    return step->kind >= STEP_VIRTUAL ? step->b : 0;
}

/* Installing uses it for a quick first look at what failed last time. */
bool try_step(const Code *code, uint32_t number, uint64_t *value) {
    const LinkStep *step = ITEMS(LinkStep, code->table, code->table->steps) + number;
    uint64_t a = 0, b = 0;
    if (number &&
        !(try_step(code, first_input(step), &a) && try_step(code, second_input(step), &b)))
        return step->kind == STEP_CHECK_SUBTYPE;
    bool holds = false;
    *value = take_step(code, step, a, b, &holds);
    return holds || *value;
}

/* The values are on the stack, which pins the objects among them. Returns how many groups of facts
 * do not hold, or -1 if a required one does not. */
static int32_t take_steps(Code *code, uint64_t *values) {
    const CodeTable *table = code->table;
    const LinkStep *step = ITEMS(LinkStep, table, table->steps);
    bool holds[table->steps.count];
    int32_t unready_count = 0;
    values[0] = 0;
    for (uint32_t i = 0; i < table->steps.count; i++, step++) {
        uint32_t a = first_input(step), b = second_input(step);
        holds[i] = false;
        if (!i || (holds[a] && holds[b]))
            values[i] = take_step(code, step, values[a], values[b], &holds[i]);
        else
            values[i] = step->kind == STEP_READY ? NOT_READY : step->kind == STEP_CHECK_SUBTYPE;
        holds[i] |= values[i] != 0;
        unready_count += step->kind == STEP_READY && values[i] == NOT_READY;
        if (step->is_required && !holds[i]) {
            code->blocker = i;
            return -1;
        }
    }
    return unready_count;
}

uint32_t count_unready(Code *code) {
    uint64_t values[code->table->steps.count];
    return take_steps(code, values);
}

static void relocate(char *start, const CodeTable *table, const uint64_t *values) {
    const Relocation *relocation = ITEMS(Relocation, table, table->relocations);
    for (uint32_t i = 0; i < table->relocations.count; i++, relocation++) {
        char *place = start + relocation->offset;
        uint64_t value = values[relocation->value] + relocation->addend;
        if (relocation->kind == RELOCATE_RELATIVE_32) value -= (uintptr_t)place;
        memcpy(place, &value, relocation->kind == RELOCATE_ABSOLUTE_64 ? 8 : 4);
    }
}

static char *allocate_code(Code *code, size_t size) {
    size = ALIGN_UP(size, CODE_ALIGNMENT);
    uintptr_t start = __atomic_fetch_add(&code_top, size, __ATOMIC_RELAXED);
    if (start + size > CODE_END) return NULL;
    for (size_t offset = 0; offset < size; offset += CODE_ALIGNMENT)
        code_index[(start + offset - CODE_START) / CODE_ALIGNMENT] = ADDRESS(code);
    return (char *)start;
}

static void make_entry(Code *code) {
    Method *method = code->method;
    char *entry = code->start;
    if (options.snapshot_file)
        cpu_write_first_entry(entry += code->size, code->start, &code->has_run);
    note_replacement_installed(code);
    pthread_mutex_lock(&metadata_lock);
    if (code->tier >= method->tier) {
        method->tier = code->tier;
        STORE_RELEASE(method->entry, entry);
    }
    pthread_mutex_unlock(&metadata_lock);
}

/* The first step is always STEP_CODE. */
bool install_code(Code *code, const CodeTable *table) {
    uint32_t count = table->steps.count;
    uint64_t values[count];
    code->table = table;
    code->size = table->machine_code.count;
    int32_t unready_count = try_step(code, code->blocker, values) ? take_steps(code, values) : -1;
    size_t room = code->size + (options.snapshot_file ? CPU_FIRST_ENTRY_SIZE : 0);
    char *start = unready_count < 0 ? NULL : allocate_code(code, room);
    if (!start) return false;
    code->unready_count = unready_count;
    values[0] = (uintptr_t)start;
    memcpy(start, ITEMS(char, table, table->machine_code), table->machine_code.count);
    relocate(start, table, values);
    if (code->tier == TIER_OPTIMIZED) {
        code->values = arena_allocate(count * sizeof *code->values);
        for (uint32_t i = 0; i < count; i++) code->values[i] = values[i];
    }
    code->saved_registers = cpu_saved_registers((uint8_t *)start);
    code->start = start;
    event_code_installed(code);
    if (code->entry == ENTRY_NORMAL) make_entry(code);
    return true;
}

uint32_t position_at(const Code *code, const void *return_address) {
    const CallSite *sites = ITEMS(CallSite, code->table, code->table->call_sites);
    uint32_t offset = (const char *)return_address - (const char *)code->start;
    for (uint32_t low = 0, high = code->table->call_sites.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (sites[middle].return_offset == offset) return sites[middle].position + 1;
        if (sites[middle].return_offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}
