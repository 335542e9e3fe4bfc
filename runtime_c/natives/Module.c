/* How java.lang.Module tells the VM of new modules, reads and exports. */
#include "linking/modules.h"
#include "natives.h"

#define NATIVE_CLASS "java/lang/Module"

NATIVE(defineModule0) {
    SCOPED_TEXT version = string_text(arguments[2].ref);
    SCOPED_TEXT location = string_text(arguments[3].ref);
    define_module(arguments[0].ref, arguments[1].i, version, location, arguments[4].ref);
    return NO_VALUE;
}

NATIVE(addReads0) {
    Ref other = arguments[1].ref;
    add_read(module_of(arguments[0].ref), other ? module_of(other) : NULL);
    return NO_VALUE;
}

/* The package that the first two arguments name. Null if the module exports everything anyway, or
 * after throwing. */
static Package *package_to_export(const Value *arguments) {
    if (!require_non_null(arguments[0].ref) || !require_non_null(arguments[1].ref)) return NULL;
    const Module *module = module_of(arguments[0].ref);
    if (!module->name || module->is_open) return NULL;
    SCOPED_TEXT name = internal_name_of(arguments[1].ref);
    Package *package = find_package(module->loader, name);
    if (package && package->module == module) return package;
    throw_new("java/lang/IllegalArgumentException", "Package %s not found in from_module %s", name,
              module->name);
    return NULL;
}

NATIVE(addExports0) {
    Package *package = package_to_export(arguments);
    if (package && require_non_null(arguments[2].ref))
        add_export(package, module_of(arguments[2].ref));
    return NO_VALUE;
}

NATIVE(addExportsToAll0) {
    Package *package = package_to_export(arguments);
    if (package) export_to_everyone(package);
    return NO_VALUE;
}

NATIVE(addExportsToAllUnnamed0) {
    Package *package = package_to_export(arguments);
    if (package) add_export(package, NULL);
    return NO_VALUE;
}
