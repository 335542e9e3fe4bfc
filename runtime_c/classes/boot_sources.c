/* Where the boot loader finds classes: the JDK's module image, then -Xbootclasspath/a. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "../calls.h"
#include "../classes.h"

/* From the JDK's libjimage. */
static int64_t (*find_resource)(void *image, const char *module, const char *version,
                                const char *name, int64_t *size);
static int64_t (*get_resource)(void *image, int64_t location, char *buffer, int64_t size);
static void *image;
static Key image_key;

void open_boot_sources(void) {
    void *library = open_jdk_library("jimage");
    void *(*open_image)(const char *, int32_t *) = dlsym(library, "JIMAGE_Open");
    find_resource = dlsym(library, "JIMAGE_FindResource");
    get_resource = dlsym(library, "JIMAGE_GetResource");
    SCOPED_TEXT path = format_text("%s/lib/modules", options.java_home);
    struct stat status;
    if (stat(path, &status) || !(image = open_image(path, &(int32_t){0})))
        fatal("cannot open the JDK's module image %s", path);
    /* The change time cannot be set by hand, so no edit of the image keeps its key. */
    image_key = derive_key((Key){status.st_size, status.st_ino}, status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec);
}

typedef struct {
    Definition definition;
    int64_t location, size;
    char *buffer;
} ImageClass;

static const uint8_t *read_from_image(const void *definition, size_t *length) {
    ImageClass *found = (ImageClass *)definition;
    found->buffer = allocate_zeroed(*length = found->size);
    get_resource(image, found->location, found->buffer, found->size);
    return (uint8_t *)found->buffer;
}

static const uint8_t *read_given(const void *definition, size_t *length) {
    *length = ((const Definition *)definition)->length;
    return ((const Definition *)definition)->bytes;
}

/* The JDK's own class path code reads the folders and jars. */
static Class *read_appended(const char *name, const char *file) {
    static __thread bool is_reading;
    if (!options.boot_append[0] || is_reading || !java_base.object) return NULL;
    is_reading = true;
    Ref stream =
        call_static(BOOT_METHOD("jdk/internal/loader/BootLoader", "findResourceAsStream", NULL),
                    ARGUMENTS(ref_value(0), ref_value(new_string(file))))
            .ref;
    Ref bytes = 0;
    if (!has_exception() && stream)
        bytes = call_virtual(BOOT_METHOD("java/io/InputStream", "readAllBytes", NULL),
                             ARGUMENTS(ref_value(stream)))
                    .ref;
    if (!has_exception() && stream)
        call_virtual(BOOT_METHOD("java/io/InputStream", "close", NULL),
                     ARGUMENTS(ref_value(stream)));
    is_reading = false;
    if (has_exception() || !bytes) return NULL;
    return define_class(&(Definition){&boot_loader, name, ELEMENTS(uint8_t, bytes),
                                      array_length(bytes), .read = read_given});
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
    Key key = key_of_bytes(name, strlen(name), image_key);
    SCOPED_TEXT source = options.verbose_class ? format_text("jrt:/%s", module) : NULL;
    ImageClass found = {
        .definition = {&boot_loader, name, .source = source, .key = &key, .read = read_from_image}};
    found.location = find_resource(image, module, "9.0", file, &found.size);
    Class *type = found.location ? define_class(&found.definition) : NULL;
    free(found.buffer);
    return type;
}
