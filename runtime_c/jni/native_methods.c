/* Finding a native method's function in a library, and calling it (JNI specification, chapter 2).
 */
#include <dlfcn.h>

#include "jni.h"

enum { LONGEST_ESCAPE = sizeof "_0ffff" - 1 };

/* Appends the escaped text and returns the new end; null if the result would read as an escape. */
static char *mangle(char *out, const char *text, const char *end) {
    for (bool follows_separator = true; text < end;) {
        uint16_t c = next_code_point(&text);
        if (follows_separator && c >= '0' && c <= '3') return NULL;
        follows_separator = c == '/';
        bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (is_letter || (c >= '0' && c <= '9'))
            *out++ = c;
        else if (c == '/')
            *out++ = '_';
        else if (c == '_')
            out = stpcpy(out, "_1");
        else if (c == ';')
            out = stpcpy(out, "_2");
        else if (c == '[')
            out = stpcpy(out, "_3");
        else
            out += sprintf(out, "_0%04x", c);
    }
    *out = 0;
    return out;
}

/* Malloc'd; null if the method cannot have such a name. */
static char *symbol_name(const Method *method, bool with_parameters) {
    const char *type = method->holder->name, *name = NAME_OF(method);
    const char *descriptor = DESCRIPTOR_OF(method);
    size_t length = strlen(type) + strlen(name) + strlen(descriptor);
    char *symbol = allocate_zeroed(sizeof "Java____" + LONGEST_ESCAPE * length);
    char *end = mangle(stpcpy(symbol, "Java_"), type, strchr(type, 0));
    if (end) end = mangle(stpcpy(end, "_"), name, strchr(name, 0));
    if (end && with_parameters)
        end = mangle(stpcpy(end, "__"), descriptor + 1, result_descriptor(descriptor) - 1);
    if (end) return symbol;
    free(symbol);
    return NULL;
}

static void *find_in_java_library(Method *method, const char *symbol) {
    void *function = NULL;
    if (method->holder->loader == &boot_loader)
        OUTSIDE_JAVA(function = dlsym(open_jdk_library("java"), symbol));
    return function;
}

static void *find_in_loaded_libraries(Method *method, const char *symbol) {
    Ref entry_name = new_string(symbol);
    Ref java_name = entry_name ? new_string(NAME_OF(method)) : 0;
    if (!java_name) return NULL;
    Method *find = BOOT_METHOD(
        "java/lang/ClassLoader", "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J");
    Value address = call_static(find, ARGUMENTS(ref_value(loader_object(method->holder->loader)),
                                                ref_value(method->holder->mirror),
                                                ref_value(entry_name), ref_value(java_name)));
    return has_exception() ? NULL : (void *)address.bits;
}

/* Null after throwing. */
static void *link_native_method(Method *method) {
    for (int with_parameters = 0; with_parameters <= 1; with_parameters++) {
        SCOPED_TEXT symbol = symbol_name(method, with_parameters);
        if (!symbol) break;
        void *function = find_in_java_library(method, symbol);
        if (!function) function = find_in_loaded_libraries(method, symbol);
        if (has_exception()) return NULL;
        if (!function) continue;
        STORE_RELEASE(method->native, function);
        return function;
    }
    SCOPED_TEXT text =
        describe_method(method->holder->name, NAME_OF(method), DESCRIPTOR_OF(method));
    throw_new("java/lang/UnsatisfiedLinkError", "'%s'", text);
    return NULL;
}

Value call_jni_method(Method *method, const Value *arguments) {
    void *function = LOAD_ACQUIRE(method->native);
    if (UNLIKELY(!function) && !(function = link_native_method(method))) return NO_VALUE;

    LocalFrame outer;
    open_local_frame(&outer, method);
    size_t capacity = method->info->argument_count + 2, count = 2;
    Value values[capacity];
    char letters[capacity + 1];
    Ref receiver = HAS_ACCESS(method, ACC_STATIC) ? method->holder->mirror : arguments++->ref;
    values[0].bits = (uintptr_t)&self->jni_functions;
    values[1].bits = (uintptr_t)new_local(receiver);
    letters[0] = letters[1] = 'J';
    const char *type = DESCRIPTOR_OF(method) + 1;
    for (; *type != ')'; count++) {
        char letter = value_letter(type);
        values[count].bits = to_native(*arguments++, letter).bits;
        letters[count] = letter == 'L' ? 'J' : letter;
        type = letter == 'L' ? skip_descriptor(type) : type + 1;
    }
    letters[count] = 0;

    char letter = value_letter(type + 1);
    Value raw;
    OUTSIDE_JAVA(raw = cpu_call_c(function, letters, values, letter == 'L' ? 'J' : letter));
    /* What a function returns after throwing may be anything. */
    bool has_result = letter != 'V' && !self->state.exception;
    Value result = has_result ? from_native((jvalue){.bits = raw.bits}, letter) : NO_VALUE;
    close_local_frame();
    return result;
}

/* The VM's own natives take precedence, and are called differently. */
static void set_function(Method *method, void *function) {
    if (method->binding != BINDING_VM) STORE_RELEASE(method->native, function);
}

typedef struct {
    const char *name, *descriptor;
    void *function;
} Registration;

/* Past the field descriptor that starts there; null if there is none. */
static const char *skip_checked(const char *type) {
    type += strspn(type, "[");
    if (*type == 'L')
        type = strchr(type, ';');
    else if (!*type || !strchr("ZBCSIJFD", *type))
        return NULL;
    return type ? type + 1 : NULL;
}

/* A mistyped descriptor is the usual reason why a registration fails. */
static char *describe_registration(const Class *type, const Registration *entry) {
    const char *next = *entry->descriptor == '(' ? entry->descriptor + 1 : NULL;
    while (next && *next != ')') next = skip_checked(next);
    if (next && (next[1] == 'V' || skip_checked(next + 1)))
        return describe_method(type->name, entry->name, entry->descriptor);
    SCOPED_TEXT class_name = external_name(type);
    return format_text("%s.%s%s", class_name, entry->name, entry->descriptor);
}

int32_t JNI(RegisterNatives, jobject mirror, const Registration *entries, int32_t count) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    for (const Registration *entry = entries; entry < entries + count; entry++) {
        Method *method = lookup_method(type, entry->name, entry->descriptor);
        if (!method || !HAS_ACCESS(method, ACC_NATIVE)) {
            SCOPED_TEXT text = describe_registration(type, entry);
            throw_new("java/lang/NoSuchMethodError", "Method '%s' %s", text,
                      method ? "is not declared as native" : "name or signature does not match");
            return JNI_ERR;
        }
        set_function(method, entry->function);
    }
    return JNI_OK;
}

int32_t JNI(UnregisterNatives, jobject mirror) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    for (uint32_t i = 0; i < method_count(type); i++)
        if (HAS_ACCESS(&type->methods[i], ACC_NATIVE)) set_function(&type->methods[i], NULL);
    return JNI_OK;
}
