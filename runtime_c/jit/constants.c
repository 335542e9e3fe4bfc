/* Copies constant objects into the arena, so that the compiler can fold them without the heap.
 * It follows final and @Stable fields; which of those to trust is for the optimiser to say. */
#include "heap.h"
#include "jit.h"

enum { BUFFER_SIZE = 12 << 20, MAX_OBJECTS = 1 << 17, MAX_DEPTH = 40 };

typedef struct {
    Ref original;
    uint32_t copy;
    uint8_t depth;
    bool has_elements;
} Copied;

typedef struct {
    char *top, *end;
    Copied *objects; /* in the order found, which makes it the queue too */
    uint32_t count;
    uint32_t *numbers; /* a hash table of one more than an index into `objects` */
} Copier;

static uint32_t copy_object(Copier *copier, Ref object, uint32_t depth, bool is_stable) {
    if (!object) return 0;
    uint32_t bucket = object * 0x9e3779b9 >> 14, *number;
    while (*(number = &copier->numbers[bucket++ % (2 * MAX_OBJECTS)]))
        if (copier->objects[*number - 1].original == object)
            return copier->objects[*number - 1].copy;
    bool is_an_array = is_array(class_of(object));
    bool has_elements = is_an_array && is_stable && array_length(object) <= MAX_COPIED_ELEMENTS;
    size_t size = is_an_array && !has_elements ? ARRAY_BASE : object_size(object);
    if (depth > MAX_DEPTH || copier->count == MAX_OBJECTS ||
        size > (size_t)(copier->end - copier->top))
        return NOT_COPIED;
    uint32_t copy = ADDRESS(memcpy(copier->top, address_of(object), size));
    *RECORD(uint32_t, copy + MARK_OFFSET) = has_elements;
    copier->top += size;
    copier->objects[copier->count++] = (Copied){object, copy, depth, has_elements};
    *number = copier->count;
    return copy;
}

static void follow_fields(Copier *copier, const Copied *object, const Class *type, bool statics) {
    bool is_text = type == BOOT_CLASS("java/lang/String");
    for (const Field *field = type->fields; field < type->fields + field_count(type); field++) {
        if (HAS_ACCESS(field, ACC_STATIC) != statics || !strchr("L[", *DESCRIPTOR_OF(field)))
            continue;

        uint32_t *place = RECORD(uint32_t, object->copy + offset_in_object(field));
        bool is_stable = field->info->flags & MEMBER_STABLE;
        *place = (is_stable || HAS_ACCESS(field, ACC_FINAL)) && !is_text
                     ? copy_object(copier, *place, object->depth + 1, is_stable)
                     : NOT_COPIED;
    }
}

static void follow_references(Copier *copier, const Copied *object) {
    const Class *type = class_of(object->original);
    if (type->kind == CLASS_OBJECT_ARRAY && object->has_elements) {
        uint32_t *elements = RECORD(uint32_t, object->copy + ARRAY_BASE);
        for (int32_t i = 0; i < array_length(object->original); i++)
            elements[i] = copy_object(copier, elements[i], object->depth + 1, true);
    }
    if (type->kind == CLASS_MIRROR)
        follow_fields(copier, object, class_of_mirror(object->original), true);
    for (; type; type = type->super) follow_fields(copier, object, type, false);
}

static void add_root_copy(Copier *copier, Constants *constants, ConstantRoot root, Ref object) {
    if (copier->end - copier->top < (ptrdiff_t)sizeof root) return;
    copier->end -= sizeof root;
    root.object = copy_object(copier, object, 0, class_of(object)->kind == CLASS_OBJECT_ARRAY);
    *(constants->roots = (ConstantRoot *)copier->end) = root;
    constants->root_count++;
}

/* Nothing here polls, so no object moves meanwhile. */
static Constants *copy_into(char *buffer) {
    Constants *constants = memset(buffer, 0, sizeof *constants);
    Copier copier = {buffer + sizeof *constants, buffer + BUFFER_SIZE,
                     allocate_zeroed(MAX_OBJECTS * sizeof(Copied)), 0,
                     allocate_zeroed(2 * MAX_OBJECTS * sizeof(uint32_t))};
    for (Class *type = LOAD_ACQUIRE(journal->classes); type; type = type->next) {
        if (!type->mirror) continue;
        bool is_initialized = LOAD_ACQUIRE(type->state) == STATE_INITIALIZED;
        add_root_copy(&copier, constants, (ConstantRoot){ADDRESS(type), 0, is_initialized},
                      type->mirror);
        for (Root *root = LOAD_ACQUIRE(type->roots); root; root = root->next)
            if (*root->place && class_of(*root->place) != BOOT_CLASS("java/lang/String"))
                add_root_copy(&copier, constants, (ConstantRoot){.holder = ADDRESS(root->place)},
                              *root->place);
    }
    for (uint32_t i = 0; i < copier.count; i++) follow_references(&copier, &copier.objects[i]);
    free(copier.objects);
    free(copier.numbers);
    return constants;
}

/* The worker waits while its buffer is filled. The last copy, at exit, does not wait for it. */
void copy_constants(bool is_last) {
    static char *buffers[2];
    if (!buffers[is_last]) buffers[is_last] = arena_allocate(BUFFER_SIZE);
    STORE_RELEASE(*(is_last ? &journal->last_constants : &journal->constants),
                  copy_into(buffers[is_last]));
    __atomic_add_fetch(&journal->constants_version, 1, __ATOMIC_RELEASE);
}
