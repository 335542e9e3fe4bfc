/* The JNI functions that find classes and their members. */
#include "jni.h"
#include "reflection.h"

#define NATIVE_LIBRARIES "jdk/internal/loader/NativeLibraries"

/* The loader on whose behalf native code runs. Null after throwing. */
static Loader *context_loader(void) {
    Class *caller = local_frame.method ? local_frame.method->holder : NULL;
    if (caller && caller->loader == &boot_loader && !strcmp(caller->name, NATIVE_LIBRARIES)) {
        /* JNI_OnLoad acts for the class that loads the library. */
        Method *get = BOOT_METHOD(NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
        Ref mirror = call_static(get, NULL).ref;
        if (has_exception()) return NULL;
        caller = mirror ? class_of_mirror(mirror) : NULL;
    }
    return caller ? caller->loader : loader_of(STATIC_FIELD(Ref, "java/lang/ClassLoader", "scl"));
}

jobject JNI(FindClass, const char *name) {
    IN_JAVA;
    if (!name || !*name || strchr(name, '.')) {
        throw_new("java/lang/NoClassDefFoundError", "%s", name ? name : "No class name given");
        return NULL;
    }
    Loader *loader = context_loader();
    if (!loader) return NULL;
    /* HotSpot takes a descriptor too, and libraries have come to rely on it. */
    bool is_descriptor = name[0] == 'L' && name[strlen(name) - 1] == ';';
    Class *type = is_descriptor ? load_descriptor(loader, name) : load_class(loader, name);
    return type && initialize_class(type) ? new_local(type->mirror) : NULL;
}

jobject JNI(DefineClass, const char *name, jobject loader, const uint8_t *bytes, int32_t length) {
    IN_JAVA;
    Class *type = define_class(&(Definition){.loader = loader_of(resolve(loader)),
                                             .name = name,
                                             .bytes = bytes,
                                             .length = MAX(length, 0)});
    return type ? new_local(type->mirror) : NULL;
}

jobject JNI(GetSuperclass, jobject mirror) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    return type->super && !type->is_interface ? new_local(type->super->mirror) : NULL;
}

jboolean JNI(IsAssignableFrom, jobject source, jobject target) {
    IN_JAVA;
    return is_subtype(resolve_class(source), resolve_class(target));
}

jobject JNI(GetModule, jobject mirror) {
    IN_JAVA;
    Ref object = resolve(mirror);
    if (!object)
        throw_new("java/lang/NullPointerException", "class is null");
    else if (class_of(object)->kind != CLASS_MIRROR)
        throw_new("java/lang/IllegalArgumentException", "Invalid class");
    else
        return new_local(FIELD(Ref, object, "java/lang/Class", "module"));
    return NULL;
}

static Method *find_method(jobject mirror, const char *name, const char *descriptor,
                           bool is_static) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    if (!initialize_class(type)) return NULL;
    if (!name) name = "<init>";
    Method *method = (*name == '<' ? declared_method : lookup_method)(type, name, descriptor);
    if (method && HAS_ACCESS(method, ACC_STATIC) == is_static) return method;
    if (!lookup_method(type, name, NULL))
        throw_new("java/lang/NoSuchMethodError", "%s", name);
    else
        throw_new("java/lang/NoSuchMethodError", is_array(type) ? "%s%s.%s%s" : "%sL%s;.%s%s",
                  is_static ? "static " : "", type->name, name, descriptor);
    return NULL;
}

Method *JNI(GetMethodID, jobject mirror, const char *name, const char *descriptor) {
    return find_method(mirror, name, descriptor, false);
}

Method *JNI(GetStaticMethodID, jobject mirror, const char *name, const char *descriptor) {
    return find_method(mirror, name, descriptor, true);
}

Field *JNI(GetFieldID, jobject mirror, const char *name, const char *descriptor) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    if (!initialize_class(type)) return NULL;
    /* A static field does not hide an inherited instance field here. */
    for (Class *holder = type; holder; holder = holder->super) {
        Field *field = declared_field(holder, name, descriptor);
        if (field && !HAS_ACCESS(field, ACC_STATIC)) return field;
    }
    SCOPED_TEXT class_name = external_name(type);
    throw_new("java/lang/NoSuchFieldError", "%s.%s %s", class_name, name, descriptor);
    return NULL;
}

Field *JNI(GetStaticFieldID, jobject mirror, const char *name, const char *descriptor) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    if (!initialize_class(type)) return NULL;
    Field *field = lookup_field(type, name, descriptor);
    if (field && HAS_ACCESS(field, ACC_STATIC))
        return initialize_class(field->holder) ? field : NULL;
    throw_new("java/lang/NoSuchFieldError", "%s", name);
    return NULL;
}

Method *JNI(FromReflectedMethod, jobject executable) {
    IN_JAVA;
    Method *method = method_of_reflected(*executable);
    return initialize_class(method->holder) ? method : NULL;
}

Field *JNI(FromReflectedField, jobject reflected) {
    IN_JAVA;
    Field *field = field_of_reflected(*reflected);
    return initialize_class(field->holder) ? field : NULL;
}

jobject JNI(ToReflectedMethod, jobject mirror UNUSED, Method *method) {
    IN_JAVA;
    return new_local(reflect_method(method));
}

jobject JNI(ToReflectedField, jobject mirror UNUSED, Field *field) {
    IN_JAVA;
    return new_local(reflect_field(field));
}
