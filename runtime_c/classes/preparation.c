/* Turns tables into class records (JVMS 5.4.2), and makes those of arrays and primitives. */
#include "preparation.h"

#include "calls.h"
#include "heap.h"

#define CLASS "java/lang/Class"

static const char primitive_letters[] = "ZBCSIJFDV";
static Class *mirror_class; /* null until java.lang.Class is loaded */

/* Under the metadata lock: by key, the latest definition; by key and number, each one. */
static Map latest_definitions, definitions;

_Static_assert(offsetof(Class, definition) == offsetof(Class, key) + sizeof(Key), "one map key");
enum { DEFINITION_KEY_SIZE = sizeof(Key) + sizeof(uint32_t) };

uint32_t interface_count(const Class *type) {
    return type->table ? type->table->interfaces.count : is_array(type) ? 2 : 0;
}

uint16_t class_access(const Class *type) {
    if (type->table) return type->table->access;
    uint16_t visibility = type->element ? class_access(type->element) & ACC_PUBLIC : ACC_PUBLIC;
    return visibility | ACC_FINAL | ACC_ABSTRACT;
}

static uint16_t modifiers_of(const Class *type) {
    if (type->table) return type->table->modifiers;
    uint16_t visibility = type->element ? modifiers_of(type->element) : ACC_PUBLIC;
    return (visibility & (ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED)) | ACC_FINAL | ACC_ABSTRACT;
}

static void fill_mirror(Class *type) {
    Ref mirror = type->mirror;
    AT(uint32_t, mirror, 0) = ADDRESS(mirror_class);
    SET_REF_FIELD(mirror, CLASS, "classLoader", loader_object(type->loader));
    SET_REF_FIELD(mirror, CLASS, "module", module_object(type->package->module));
    SET_REF_FIELD(mirror, CLASS, "componentType", type->element ? type->element->mirror : 0);
    FIELD(uint16_t, mirror, CLASS, "modifiers") = modifiers_of(type);
    FIELD(uint8_t, mirror, CLASS, "primitive") = type->kind == CLASS_PRIMITIVE;
}

static bool create_mirror(Class *type) {
    size_t size = type->layout ? type->layout->mirror_size : STATICS_OFFSET;
    type->mirror = heap_allocate_immobile(mirror_class, size);
    if (!type->mirror) return false;
    AT(Class *, type->mirror, HIDDEN_SLOT_OFFSET) = type;
    if (mirror_class) fill_mirror(type);
    return true;
}

void publish_class(Class *type) {
    Class *latest = map_get(&latest_definitions, &type->key, sizeof(Key));
    type->definition = latest ? latest->definition + 1 : 0;
    map_put(&latest_definitions, &type->key, sizeof(Key), type);
    map_put(&definitions, &type->key, DEFINITION_KEY_SIZE, type);
    type->defined_at = ++journal->clock;
    type->next = journal->classes;
    STORE_RELEASE(journal->classes, type);
    statistics.classes_loaded += type->table != NULL;
}

Class *class_by_key(Key key, uint32_t definition) {
    struct {
        Key key;
        uint32_t definition;
    } wanted = {key, definition};
    pthread_mutex_lock(&metadata_lock);
    Class *type = map_get(&definitions, &wanted, DEFINITION_KEY_SIZE);
    pthread_mutex_unlock(&metadata_lock);
    return type && type->mirror ? type : NULL;
}

static void inherit_display(Class *type) {
    type->depth = type->is_interface ? DISPLAY_SIZE : type->super ? type->super->depth + 1 : 0;
    if (type->super) memcpy(type->display, type->super->display, sizeof type->display);
    if (type->depth < DISPLAY_SIZE) type->display[type->depth] = ADDRESS(type);
}

static Method *stand_in(const Method *method, Binding binding) {
    Method *copy = arena_allocate(sizeof *copy);
    *copy = (Method){cpu_generic_entry, method->holder, method->info, .binding = binding};
    return copy;
}

static void create_members(Class *type) {
    const ClassTable *table = type->table;
    const LayoutTable *layout = type->layout;
    for (uint32_t i = 0; i < table->fields.count; i++) {
        const FieldInfo *info = ITEMS(FieldInfo, table, table->fields) + i;
        uintptr_t base = info->access & ACC_STATIC ? (uintptr_t)address_of(type->mirror) : 0;
        type->fields[i] =
            (Field){base + ITEMS(uint32_t, layout, layout->field_offsets)[i], type, info};
    }
    for (uint32_t i = 0; i < table->methods.count; i++)
        type->methods[i] =
            (Method){cpu_generic_entry, type, ITEMS(MethodInfo, table, table->methods) + i,
                     .slot = ITEMS(uint32_t, layout, layout->method_slots)[i]};
}

static void fill_vtable(Class *type) {
    const LayoutTable *layout = type->layout;
    if (type->super) memcpy(type->vtable, type->super->vtable, type->super->vtable_length * 4);
    const VtableEntry *change = ITEMS(VtableEntry, layout, layout->vtable_changes);
    for (uint32_t i = 0; i < layout->vtable_changes.count; i++, change++) {
        Method *method = &type->supertypes[change->supertype]->methods[change->method];
        type->vtable[change->slot] =
            ADDRESS(change->conflict ? stand_in(method, BINDING_CONFLICT) : method);
    }
}

static void add_itable(Class *type, Class *interface, uint32_t *methods) {
    Itable itable = {{ADDRESS(interface), ADDRESS(methods)}};
    type->itables[type->itable_count++] = itable;
    type->itable_cache[interface->key.low % ITABLE_CACHE_SIZE] = itable;
    type->interface_bits |= 1ull << interface->key.low % 64;
}

static void fill_itables(Class *type) {
    const LayoutTable *layout = type->layout;
    type->itables = arena_allocate(layout->itables.count * sizeof(Itable));
    const ItableInfo *info = ITEMS(ItableInfo, layout, layout->itables);
    for (uint32_t i = 0; i < layout->itables.count; i++, info++) {
        uint32_t *methods = arena_allocate(info->slots.count * 4);
        for (uint32_t j = 0; j < info->slots.count; j++) {
            uint32_t slot = ITEMS(uint32_t, layout, info->slots)[j];
            if (slot == NO_SLOT) continue;
            Method *method = RECORD(Method, type->vtable[slot]);
            methods[j] = ADDRESS(
                HAS_ACCESS(method, ACC_PUBLIC) ? method : stand_in(method, BINDING_NOT_PUBLIC));
        }
        add_itable(type, type->supertypes[info->supertype], methods);
    }
}

static void map_references(Class *type) {
    const uint32_t *offsets = ITEMS(uint32_t, type->layout, type->layout->reference_offsets);
    for (uint32_t i = 0; i < type->layout->reference_offsets.count; i++) {
        if (offsets[i] / 4 >= 64) {
            type->reference_map = 1;
            return;
        }
        type->reference_map |= 1ull << offsets[i] / 4;
    }
}

Class *allocate_class(const ClassTable *table, const LayoutTable *layout) {
    size_t size = ALIGN_UP(sizeof(Class) + layout->vtable_length * 4, 8);
    size_t fields_size = table->fields.count * sizeof(Field);
    char *memory = arena_allocate(size + fields_size + table->methods.count * sizeof(Method));
    Class *type = (Class *)memory;
    type->table = table;
    type->layout = layout;
    type->fields = (Field *)(memory + size);
    type->methods = (Method *)(memory + size + fields_size);
    return type;
}

bool prepare_class(Class *type, Class *const *parents) {
    const ClassTable *table = type->table;
    const LayoutTable *layout = type->layout;
    type->kind = layout->kind;
    type->instance_size = layout->kind == CLASS_MIRROR ? 0 : layout->instance_size;
    type->is_interface = (table->access & ACC_INTERFACE) != 0;
    type->has_finalizer = layout->has_finalizer;
    type->vtable_length = layout->vtable_length;
    type->resolved = arena_allocate(table->pool.count * 4);
    type->super = table->super_index ? parents[0] : NULL;
    type->interfaces = arena_allocate((table->interfaces.count + layout->supertypes.count + 1) * 8);
    memcpy(type->interfaces, parents + 1, table->interfaces.count * sizeof(Class *));
    type->supertypes = type->interfaces + table->interfaces.count;
    type->supertypes[0] = type;
    const SupertypePath *path = ITEMS(SupertypePath, layout, layout->supertypes);
    for (uint32_t i = 0; i < layout->supertypes.count; i++)
        type->supertypes[i + 1] = parents[path[i].parent]->supertypes[path[i].index];
    if (!create_mirror(type)) return false;
    inherit_display(type);
    map_references(type);
    create_members(type);
    fill_vtable(type);
    fill_itables(type);
    return true;
}

Class *primitive_class(char letter) {
    const char *found = letter ? strchr(primitive_letters, letter) : NULL;
    return found ? journal->primitives[found - primitive_letters] : NULL;
}

static void create_primitive(int number) {
    static const char *const names[] = {"boolean", "byte",  "char",   "short", "int",
                                        "long",    "float", "double", "void"};
    static const uint8_t shifts[] = {0, 0, 1, 1, 2, 3, 2, 3, 0};
    Class *type = journal->primitives[number] = arena_allocate(sizeof *type);
    *type = (Class){.kind = CLASS_PRIMITIVE,
                    .element_shift = shifts[number],
                    .state = STATE_INITIALIZED,
                    .letter = primitive_letters[number],
                    .key = derive_key((Key){0}, CLASS_PRIMITIVE, number),
                    .name = arena_text(names[number], strlen(names[number])),
                    .loader = &boot_loader,
                    .package = mirror_class->package,
                    .is_boot = true};
    inherit_display(type);
    create_mirror(type);
    publish_class(type);
}

void load_first_classes(void) {
    Class *type = BOOT_CLASS(CLASS);
    if (type->layout->instance_size > STATICS_OFFSET) fatal("this JDK's Class has too many fields");
    mirror_class = type;
    for (type = journal->classes; type; type = type->next) fill_mirror(type);
    for (int i = 0; primitive_letters[i]; i++) create_primitive(i);
    for (int i = 0; primitive_letters[i] != 'V'; i++) array_class(journal->primitives[i]);
}

/* T[] has S[] above it for each S above T, so its display is that of T, one level down. */
static bool fill_array_display(Class *type, Class *element) {
    type->display[0] = ADDRESS(type->super);
    type->depth = element->depth + 1;
    for (uint32_t i = 0; i + 1 < DISPLAY_SIZE && element->display[i]; i++) {
        Class *above = RECORD(Class, element->display[i]);
        above = above == element ? type : array_class(above);
        if (!above) return false;
        type->display[i + 1] = ADDRESS(above);
    }
    return true;
}

static Class *create_array_class(Class *element) {
    Class *object = BOOT_CLASS("java/lang/Object");
    bool is_primitive = element->kind == CLASS_PRIMITIVE;
    SCOPED_TEXT name = is_primitive        ? format_text("[%c", element->letter)
                       : is_array(element) ? format_text("[%s", element->name)
                                           : format_text("[L%s;", element->name);
    Class *type = arena_allocate(sizeof *type + object->vtable_length * 4);
    *type = (Class){.kind = is_primitive ? CLASS_PRIMITIVE_ARRAY : CLASS_OBJECT_ARRAY,
                    .element_shift = is_primitive ? element->element_shift : 2,
                    .state = STATE_INITIALIZED,
                    .letter = is_primitive ? element->letter : 'L',
                    .is_collectable = element->is_collectable,
                    .element = element,
                    .itables = arena_allocate(2 * sizeof(Itable)),
                    .key = derive_key(element->key, CLASS_OBJECT_ARRAY, 0),
                    .name = arena_text(name, strlen(name)),
                    .super = object,
                    .interfaces = arena_allocate(2 * sizeof(Class *)),
                    .loader = element->loader,
                    .package = element->package,
                    .is_boot = element->is_boot,
                    .vtable_length = object->vtable_length};
    memcpy(type->vtable, object->vtable, object->vtable_length * 4);
    add_itable(type, type->interfaces[0] = BOOT_CLASS("java/lang/Cloneable"), NULL);
    add_itable(type, type->interfaces[1] = BOOT_CLASS("java/io/Serializable"), NULL);
    return fill_array_display(type, element) && create_mirror(type) ? type : NULL;
}

Class *array_class(Class *element) {
    if (LIKELY(LOAD_ACQUIRE(element->array)) || is_resolving_quietly) return element->array;
    Class *type = create_array_class(element);
    if (!type) return NULL;
    pthread_mutex_lock(&metadata_lock);
    if (!element->array) {
        publish_class(type);
        STORE_RELEASE(element->array, type);
    }
    pthread_mutex_unlock(&metadata_lock);
    return element->array;
}

const DetailsTable *class_details(Class *type) {
    if (!type->details)
        type->details = (const DetailsTable *)ask(
            derive_key(type->key, ASK_DETAILS, 0),
            (PythonRequest){.kind = ASK_DETAILS, .arguments = {(uintptr_t)type}});
    return type->details;
}

int32_t line_number(const Method *method, uint32_t bci) {
    if (HAS_ACCESS(method, ACC_NATIVE)) return -2;
    const DetailsTable *details = class_details(method->holder);
    List lines = ITEMS(Details, details, details->methods)[method - method->holder->methods].lines;
    int32_t line = -1;
    for (const LineInfo *entry = ITEMS(LineInfo, details, lines);
         lines.count-- && entry->bci <= bci; entry++)
        line = entry->line;
    return line;
}
