/* --jit-replace: code that the launcher has compiled from the user's IR, for this run alone. */
#include "jit.h"

typedef struct {
    const char *class_name, *label;
    const ReplacedMethod *method;
    bool was_called, was_installed; /* only ever set */
} Replacement;

/* Filled before there are other threads. */
static Replacement *replacements;
static size_t replacement_count;

static void *from_hex(const char *digits) {
    uint8_t *bytes = allocate_zeroed(strlen(digits) / 2);
    for (uint8_t *next = bytes; *digits; digits += 2)
        *next++ = strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    return bytes;
}

void read_replacements(void) {
    while (options.replacements[3 * replacement_count]) replacement_count++;
    replacements = allocate_zeroed((replacement_count + 1) * sizeof *replacements);
    const char **word = options.replacements;
    for (size_t i = 0; i < replacement_count; i++, word += 3)
        replacements[i] = (Replacement){word[0], word[1], .method = from_hex(word[2])};
}

static Replacement *find(const Method *method) {
    const Class *holder = method->holder;
    for (Replacement *each = replacements; each < replacements + replacement_count; each++) {
        if (strcmp(each->class_name, holder->name)) continue;
        if (memcmp(&each->method->holder, &holder->key, sizeof(Key))) {
            fprintf(stderr,
                    "Error: --jit-replace: the IR of %s no longer fits, since its class or a "
                    "supertype has changed\n",
                    each->label);
            _Exit(1);
        }
        if (each->method->index == (uint64_t)(method - holder->methods)) return each;
    }
    return NULL;
}

const CodeTable *replacement_of(const Method *method) {
    const Replacement *found = find(method);
    return found ? (const CodeTable *)(found->method + 1) : NULL;
}

/* Other code waits for its facts to come true. This has to run from the first call on. */
void make_facts_true(const Code *code) {
    find(code->method)->was_called = true;
    const LinkStep *step = ITEMS(LinkStep, code->table, code->table->steps);
    for (uint32_t i = 0; i < code->table->steps.count; i++, step++) {
        uint64_t a;
        if (try_step(code, i, &a) || step->kind < STEP_METHOD || !try_step(code, step->a, &a))
            continue;
        if (step->kind == STEP_SITE)
            link_site(ADDRESS(((Method *)a)->data + step->b), a, step->number);
        else if (step->kind == STEP_ENTRY && pool_tag((Class *)a, step->number) == TAG_CLASS)
            resolve_class_entry((Class *)a, step->number);
        else if (step->kind == STEP_CHECK_INITIALIZED)
            initialize_class((Class *)a);
        take_exception();
    }
}

void note_replacement_installed(const Code *code) {
    Replacement *found = find(code->method);
    if (found && code->table == replacement_of(code->method)) found->was_installed = true;
}

bool report_unused_replacements(void) {
    bool is_any = false;
    for (Replacement *each = replacements; each < replacements + replacement_count; each++) {
        if (each->was_installed) continue;
        is_any = true;
        fprintf(stderr, "Error: --jit-replace: %s %s\n", each->label,
                each->was_called ? "was not replaced: a class or constant that its IR relies on "
                                   "has changed, or was never loaded"
                                 : "was never called");
    }
    return is_any;
}
