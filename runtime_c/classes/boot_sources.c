/* Where the boot loader finds classes: the JDK's module image, then -Xbootclasspath/a. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calls.h"
#include "classes.h"
#include "events/events.h"

/* From the JDK's libjimage. */
static int64_t (*find_resource)(void *image, const char *module, const char *version,
                                const char *name, int64_t *size);
static int64_t (*get_resource)(void *image, int64_t location, char *buffer, int64_t size);
static void *image;

/* Size, time and first bytes, which unlike an inode survive being copied into a container image. */
static Key identify_image(const char *path) {
    char start[4096];
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 || fstat(file, &status) ? -1 : read(file, start, sizeof start);
    if (size < 0) fatal("cannot read the JDK's module image %s", path);
    close(file);
    return key_of_bytes(start, size, (Key){status.st_size, status.st_mtime});
}

void set_java_home(const char *folder) { options.java_home = format_text("%s", folder); }

uint32_t open_module_image(void) {
    options.java_home = journal->java_home;
    void *library = open_jdk_library("jimage");
    void *(*open_image)(const char *, int32_t *) = dlsym(library, "JIMAGE_Open");
    find_resource = dlsym(library, "JIMAGE_FindResource");
    get_resource = dlsym(library, "JIMAGE_GetResource");
    SCOPED_TEXT path = format_text("%s/lib/modules", options.java_home);
    Key key = identify_image(path);
    if (!(image = open_image(path, &(int32_t){0}))) fatal("%s is not a module image", path);
    if (!journal->image_key.low) journal->image_key = key;
    return key.low == journal->image_key.low;
}

void read_class_file(const Class *type, char *buffer) {
    if (type->is_in_image)
        get_resource(image, type->source, buffer, type->source_size);
    else
        memcpy(buffer, (void *)type->source, type->source_size);
}

/* These two return the file's bytes, malloc'd, or null. They run outside the Java state. */
static uint8_t *read_from_folder(const char *folder, const char *file, size_t *length) {
    SCOPED_TEXT path = format_text("%s/%s", folder, file);
    FILE *stream = fopen(path, "rbe");
    if (!stream) return NULL;
    struct stat status;
    size_t size = fstat(fileno(stream), &status) ? 0 : status.st_size;
    uint8_t *bytes = allocate_zeroed(size + 1);
    *length = fread(bytes, 1, size, stream);
    fclose(stream);
    return bytes;
}

/* libzip keeps each archive open and indexed, so opening it again is a look-up. */
static uint8_t *read_from_archive(const char *path, const char *file, size_t *length) {
    void *library = open_jdk_library("zip");
    void *(*open_archive)(const char *, char **error) = dlsym(library, "ZIP_Open");
    void *(*find_entry)(void *, const char *, int32_t *size, int32_t *name_length) =
        dlsym(library, "ZIP_FindEntry");
    uint8_t (*read_entry)(void *, void *entry, uint8_t *, char *name) =
        dlsym(library, "ZIP_ReadEntry");
    int32_t size, name_length;
    void *archive = open_archive(path, &(char *){NULL});
    void *entry = archive ? find_entry(archive, file, &size, &name_length) : NULL;
    if (!entry || size < 0) return NULL;
    uint8_t *bytes = allocate_zeroed((*length = size) + 1);
    SCOPED_TEXT name = allocate_zeroed(name_length + 1);
    if (read_entry(archive, entry, bytes, name)) return bytes;
    free(bytes);
    return NULL;
}

static uint8_t *read_from_entry(const char *entry, const char *file, size_t *length) {
    struct stat status;
    if (stat(entry, &status)) return NULL;
    return (S_ISDIR(status.st_mode) ? read_from_folder : read_from_archive)(entry, file, length);
}

static Class *read_appended(const char *name, const char *file) {
    for (const char **entry = options.boot_append; *entry; entry++) {
        Definition definition = {&boot_loader, name, .source = *entry, .is_found = true};
        uint8_t *bytes;
        OUTSIDE_JAVA(bytes = read_from_entry(*entry, file, &definition.length));
        if (!bytes) continue;
        definition.bytes = bytes;
        Class *type = define_class(&definition);
        free(bytes);
        if (type) COMPARE_AND_SET(type->package->boot_entry, NULL, *entry);
        return type;
    }
    return NULL;
}

static const Module *module_of_package(const char *name) {
    if (!java_base.object) return &java_base;
    const char *last_slash = strrchr(name, '/');
    pthread_mutex_lock(&metadata_lock);
    Package *package = map_get(&boot_loader.packages, name, last_slash ? last_slash - name : 0);
    pthread_mutex_unlock(&metadata_lock);
    return package ? package->module : &boot_loader.unnamed_module;
}

Class *read_boot_class(const char *name) {
    SCOPED_TEXT file = format_text("%s.class", name);
    const char *module = module_of_package(name)->name;
    if (!module) return read_appended(name, file);
    int64_t size, location = find_resource(image, module, "9.0", file, &size);
    if (!location) return NULL;
    SCOPED_TEXT source = logs_classes() ? format_text("jrt:/%s", module) : NULL;
    return define_class(&(Definition){&boot_loader, name, .length = size, .source = source,
                                      .is_found = true, .image_location = location});
}
