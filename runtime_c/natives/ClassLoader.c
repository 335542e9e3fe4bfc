/* java.lang.ClassLoader, and the natives of other classes that find or define a class by name. */
#include "conversions.h"
#include "events/events.h"

#define NATIVE_CLASS "java/lang/ClassLoader"

/* The flags of defineClass0, from MethodHandleNatives.Constants. */
enum { NESTMATE_CLASS = 1, HIDDEN_CLASS = 2, STRONG_LOADER_LINK = 4, ACCESS_VM_ANNOTATIONS = 8 };

NATIVE_IGNORED(registerNatives);

/* --- Defining --- */

/* Takes a copy: the program may change its buffer, even from the loader that this calls back. */
static Class *define_from_memory(Definition definition, Ref name, const void *bytes, int32_t length,
                                 Ref source) {
    SCOPED_TEXT copy = malloc(length + 1u);
    if (!copy) {
        throw_out_of_memory("No native memory for the class file");
        return NULL;
    }
    SCOPED_TEXT name_text = internal_name_of(name);
    SCOPED_TEXT source_text = logs_classes() ? string_text(source) : NULL;
    definition.bytes = memcpy(copy, bytes, length);
    definition.length = length;
    definition.name = name_text;
    if (source_text) definition.source = source_text;
    return define_class(&definition);
}

/* `slice` is a name, a byte[], an offset and a length. */
static Class *define_from_array(Definition definition, const Value *slice, Ref source) {
    Ref array = slice[1].ref;
    int32_t offset = slice[2].i, length = slice[3].i;
    if (!require_non_null(array)) return NULL;
    if (length < 0) {
        throw_with_cause("java/lang/ArrayIndexOutOfBoundsException", NULL, 0);
        return NULL;
    }
    if (!check_array_region(array, offset, length)) return NULL;
    return define_from_memory(definition, slice[0].ref, ELEMENTS(char, array) + offset, length,
                              source);
}

static Definition ordinary_definition(Ref loader, Ref protection_domain) {
    return (Definition){
        .loader = loader_of(loader), .protection_domain = protection_domain, .is_strong = true};
}

/* (loader, name, bytes, offset, length, protection domain, source) */
NATIVE(defineClass1) {
    Definition definition = ordinary_definition(arguments[0].ref, arguments[5].ref);
    return mirror_value(define_from_array(definition, &arguments[1], arguments[6].ref));
}

/* The same with a direct buffer, whose bounds the caller has taken. */
NATIVE(defineClass2) {
    Definition definition = ordinary_definition(arguments[0].ref, arguments[5].ref);
    const char *bytes = FIELD(const char *, arguments[2].ref, "java/nio/Buffer", "address");
    return mirror_value(define_from_memory(definition, arguments[1].ref, bytes + arguments[3].i,
                                           arguments[4].i, arguments[6].ref));
}

/* (loader, lookup class, name, bytes, offset, length, protection domain, initialise, flags, data)
 */
NATIVE(defineClass0) {
    if (!require_non_null(arguments[1].ref)) return NO_VALUE;
    Class *host = class_of_mirror(arguments[1].ref);
    int32_t flags = arguments[8].i;
    Definition definition = {
        .loader = host->loader,
        .source = "__JVM_LookupDefineClass__",
        .protection_domain = arguments[6].ref,
        .class_data = arguments[9].ref,
        .nest_host = flags & NESTMATE_CLASS ? nest_host_of(host) : NULL,
        .is_hidden = flags & HIDDEN_CLASS,
        .is_strong = !(flags & HIDDEN_CLASS) || flags & STRONG_LOADER_LINK,
        .has_vm_annotations = flags & ACCESS_VM_ANNOTATIONS,
    };
    Class *type = define_from_array(definition, &arguments[2], 0);
    if (!type) return NO_VALUE;
    Value mirror = mirror_value(type); /* all that keeps a weak hidden class alive */
    return (arguments[7].i ? initialize_class(type) : link_class(type)) ? mirror : NO_VALUE;
}

/* --- Finding --- */

/* Past the longest class name that starts there, or null if there is none. */
static const char *skip_class_name(const char *name) {
    size_t length = strcspn(name, ";[");
    return length && name[0] != '/' && !strstr(name, "//") ? name + length : NULL;
}

/* No loader is asked for a name that fails this. */
static bool is_class_name(const char *name) {
    size_t dimensions = strspn(name, "[");
    if (!dimensions) {
        const char *end = skip_class_name(name);
        return end && !*end;
    }
    const char *element = name + dimensions;
    if (dimensions > MAX_DIMENSIONS || !*element) return false;
    if (*element != 'L') return strchr("ZBCSIJFD", *element) && !element[1];
    const char *end = skip_class_name(element + 1);
    return end && !strcmp(end, ";");
}

NATIVE(findBootstrapClass) {
    SCOPED_TEXT name = internal_name_of(arguments[0].ref);
    return mirror_value(name && is_class_name(name) ? find_boot_class(name) : NULL);
}

NATIVE(findLoadedClass0) {
    SCOPED_TEXT name = internal_name_of(arguments[1].ref);
    return mirror_value(name ? find_loaded_class(loader_of(arguments[0].ref), name) : NULL);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/Class"

/* (name, initialise, loader, caller) */
NATIVE(forName0) {
    if (!require_non_null(arguments[0].ref)) return NO_VALUE;
    SCOPED_TEXT name = string_text(arguments[0].ref);
    bool is_binary_name = !strchr(name, '/');
    if (is_binary_name) replace_char(name, '.', '/');
    if (!is_binary_name || !is_class_name(name)) {
        throw_new("java/lang/ClassNotFoundException", "%s", name);
        return NO_VALUE;
    }
    Class *type = request_class(loader_of(arguments[2].ref), name);
    if (type && type->table && arguments[1].i && !initialize_class(type)) return NO_VALUE;
    return mirror_value(type);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/misc/Unsafe"

/* (this, name, bytes, offset, length, loader, protection domain) */
NATIVE(defineClass0) {
    Definition definition = ordinary_definition(arguments[5].ref, arguments[6].ref);
    return mirror_value(define_from_array(definition, &arguments[1], 0));
}
