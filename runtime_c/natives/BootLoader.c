/* The boot loader's unnamed module, and the packages from which it has loaded classes. */
#include "linking/modules.h"
#include "natives.h"

#define NATIVE_CLASS "jdk/internal/loader/BootLoader"

NATIVE(setBootLoaderUnnamedModule0) {
    set_boot_unnamed_module(arguments[0].ref);
    return NO_VALUE;
}

/* Null for one that was not read from anywhere, such as a proxy's. The JDK defines that itself. */
static const char *system_package_location(const Package *package) {
    if (!package || !package->has_classes || !package->name[0]) return NULL;
    return package->module->name ? package->module->location : package->boot_entry;
}

static Vector system_package_names(void) {
    Vector names = {0};
    pthread_mutex_lock(&metadata_lock);
    for (uint32_t i = 0; i < boot_loader.packages.capacity; i++) {
        const Package *package = boot_loader.packages.entries[i].value;
        if (system_package_location(package)) vector_push(&names, (uintptr_t)package->name);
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
    SCOPED_TEXT name = internal_name_of(arguments[0].ref);
    return ref_value(new_string(system_package_location(find_package(&boot_loader, name))));
}
