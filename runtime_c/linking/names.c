/* Descriptors (JVMS 4.3), and how classes, methods, modules and loaders are named in messages.
 * The wording is HotSpot's, because people search for it and some programs parse it. */
#include "resolution.h"

const char *skip_descriptor(const char *descriptor) {
    while (*descriptor == '[') descriptor++;
    return (*descriptor == 'L' ? strchr(descriptor, ';') : descriptor) + 1;
}

char *external_name(const Class *type) {
    char *name = format_text("%s", type->name);
    replace_char(name, '/', '.');
    if (innermost_element(type)->is_hidden) *strrchr(name, '+') = '/';
    return name;
}

/* For a name that comes without its record, so that only its suffix tells a hidden class. */
static char *dotted_name(const char *internal_name, size_t length) {
    const size_t suffix_length = strlen("+0x0123456789abcdef");
    char *name = format_text("%.*s", (int)length, internal_name);
    replace_char(name, '/', '.');
    if (length > suffix_length && !strncmp(name + length - suffix_length, "+0x", 3))
        name[length - suffix_length] = '/';
    return name;
}

static void append(char **text, const char *more) {
    char *longer = format_text("%s%s", *text, more);
    free(*text);
    *text = longer;
}

char *source_type_name(const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    char *name = *element == 'L' ? dotted_name(element + 1, strcspn(element + 1, ";"))
                                 : external_name(primitive_class(*element));
    while (dimensions--) append(&name, "[]");
    return name;
}

char *describe_method(const char *class_name, const char *name, const char *descriptor) {
    char *text = source_type_name(result_descriptor(descriptor));
    append(&text, " ");
    if (class_name) {
        SCOPED_TEXT holder = dotted_name(class_name, strlen(class_name));
        append(&text, holder);
        append(&text, ".");
    }
    append(&text, name);
    append(&text, "(");
    for (const char *next = descriptor + 1; *next != ')'; next = skip_descriptor(next)) {
        SCOPED_TEXT parameter = source_type_name(next);
        if (next != descriptor + 1) append(&text, ", ");
        append(&text, parameter);
    }
    append(&text, ")");
    return text;
}

char *describe_loader(const Loader *loader) {
    if (loader == &boot_loader) return format_text("'bootstrap'");
    Ref object = loader_object(loader);
    if (!object) return format_text("<unloaded>");
    Ref name_and_id = FIELD(Ref, object, "java/lang/ClassLoader", "nameAndId");
    return name_and_id ? string_text(name_and_id) : external_name(class_of(object));
}

static bool is_part_of_jdk(const Module *module) {
    const char *location = module->location;
    return location && (!strncmp(location, "jrt:/java.", 10) || !strncmp(location, "jrt:/jdk.", 9));
}

char *describe_module_of(const Class *type) {
    const Module *module = type->package->module;
    SCOPED_TEXT loader = describe_loader(module->loader);
    if (!module->name) return format_text("unnamed module of loader %s", loader);
    if (!module->version || is_part_of_jdk(module))
        return format_text("module %s of loader %s", module->name, loader);
    return format_text("module %s@%s of loader %s", module->name, module->version, loader);
}

char *describe_class_pair(const Class *a, const Class *b) {
    SCOPED_TEXT a_name = external_name(a);
    SCOPED_TEXT b_name = external_name(b);
    SCOPED_TEXT a_module = describe_module_of(a);
    if (a->package->module == b->package->module)
        return format_text("%s and %s are in %s", a_name, b_name, a_module);
    SCOPED_TEXT b_module = describe_module_of(b);
    return format_text("%s is in %s; %s is in %s", a_name, a_module, b_name, b_module);
}
