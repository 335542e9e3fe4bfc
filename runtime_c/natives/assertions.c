/* What -ea, -da and -esa mean for a class. The switch for the class itself wins, then that of its
 * nearest package, then the default; among equals, the last on the command line. */
#include "conversions.h"

typedef enum { FOR_ALL, FOR_PACKAGE, FOR_CLASS } Scope;

typedef struct {
    Scope scope;
    bool is_enabled;
    const char *name; /* with dots, and not terminated; empty for the unnamed package */
    size_t length;
} Switch;

static Switch parse_switch(const char *option) {
    Switch result = {FOR_CLASS, option[0] == '+', option + 1, strlen(option + 1)};
    if (!result.length) {
        result.scope = FOR_ALL;
    } else if (result.length >= 3 && !strcmp(result.name + result.length - 3, "...")) {
        result.scope = FOR_PACKAGE;
        result.length -= 3;
    }
    return result;
}

#define FOR_EACH_OPTION(option)                                                                    \
    for (const char **option = options.assertions; option && *option; option++)

static bool default_status(void) {
    bool is_enabled = false;
    FOR_EACH_OPTION(option) {
        Switch current = parse_switch(*option);
        if (current.scope == FOR_ALL) is_enabled = current.is_enabled;
    }
    return is_enabled;
}

static bool names_class(Switch current, const char *name) {
    if (current.scope == FOR_ALL || strncmp(name, current.name, current.length)) return false;
    if (current.scope == FOR_CLASS) return !name[current.length];
    return current.length ? name[current.length] == '.' : !strchr(name, '.');
}

#define NATIVE_CLASS "java/lang/Class"

NATIVE(desiredAssertionStatus0) {
    const Class *type = class_of_mirror(arguments[0].ref);
    if (!type->table) return int_value(false);
    bool is_enabled = type->loader == &boot_loader ? options.system_assertions : default_status();
    if (!options.assertions || !*options.assertions) return int_value(is_enabled);

    SCOPED_TEXT name = external_name(type);
    size_t longest = 0;
    FOR_EACH_OPTION(option) {
        Switch current = parse_switch(*option);
        if (current.length < longest || !names_class(current, name)) continue;
        longest = current.length;
        is_enabled = current.is_enabled;
    }
    return int_value(is_enabled);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/ClassLoader"
#define DIRECTIVES "java/lang/AssertionStatusDirectives"

/* Stores a scope's names and states in the two fields at those offsets. False after a throw. */
static bool list_switches(Ref directives, Scope scope, size_t names_offset, size_t states_offset) {
    int32_t count = 0;
    FOR_EACH_OPTION(option) { count += parse_switch(*option).scope == scope; }
    Ref names = new_array_of(BOOT_CLASS("java/lang/String"), count);
    Ref states = names ? new_array_of(primitive_class('Z'), count) : 0;
    if (!states) return false;
    set_ref(directives, names_offset, names);
    set_ref(directives, states_offset, states);

    int32_t next = 0;
    FOR_EACH_OPTION(option) {
        Switch current = parse_switch(*option);
        if (current.scope != scope) continue;
        SCOPED_TEXT text = format_text("%.*s", (int)current.length, current.name);
        Ref name = new_string(text);
        if (!name) return false;
        set_element(names, next, name);
        ELEMENTS(bool, states)[next++] = current.is_enabled;
    }
    return true;
}

NATIVE(retrieveDirectives) {
    Ref directives = new_blank_object(BOOT_CLASS(DIRECTIVES));
    if (!directives ||
        !list_switches(directives, FOR_CLASS, OFFSET_OF(DIRECTIVES, "classes"),
                       OFFSET_OF(DIRECTIVES, "classEnabled")) ||
        !list_switches(directives, FOR_PACKAGE, OFFSET_OF(DIRECTIVES, "packages"),
                       OFFSET_OF(DIRECTIVES, "packageEnabled")))
        return NO_VALUE;
    FIELD(bool, directives, DIRECTIVES, "deflt") = default_status();
    return ref_value(directives);
}
