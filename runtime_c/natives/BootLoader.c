/* The boot loader's unnamed module, and the packages from which it has loaded classes. */
#include "../linking/modules.h"
#include "natives.h"

#define NATIVE_CLASS "jdk/internal/loader/BootLoader"

NATIVE(setBootLoaderUnnamedModule0) {
    set_boot_unnamed_module(arguments[0].ref);
    return NO_VALUE;
}

static bool is_system_package(const Package *package) {
    return package && package->has_classes && package->name[0];
}

static Vector system_package_names(void) {
    Vector names = {0};
    pthread_mutex_lock(&metadata_lock);
    for (uint32_t i = 0; i < boot_loader.packages.capacity; i++) {
        const Package *package = boot_loader.packages.entries[i].value;
        if (is_system_package(package)) vector_push(&names, (uintptr_t)package->name);
    }
    pthread_mutex_unlock(&metadata_lock);
    return names;
}

NATIVE(getSystemPackageNames) {
    Vector names = system_package_names();
    Ref array = new_array_of(BOOT_CLASS("java/lang/String"), names.count);
    for (size_t i = 0; i < names.count && !has_exception(); i++)
        set_element(array, i, new_string((const char *)names.items[i]));
    free(names.items);
    return has_exception() ? NO_VALUE : ref_value(array);
}

NATIVE(getSystemPackageLocation) {
    SCOPED_TEXT name = internal_package_name(arguments[0].ref);
    const Package *package = find_package(&boot_loader, name);
    if (!is_system_package(package)) return NO_VALUE;
    const Module *module = package->module;
    return ref_value(new_string(module->name ? module->location : package->boot_entry));
}
