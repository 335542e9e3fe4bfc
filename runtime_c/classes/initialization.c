/* Linking (JVMS 5.4) and initialisation (JVMS 5.5). */
#include "calls.h"
#include "classes.h"
#include "heap.h"

/* One lock serves every class. It is held only to change or await a state, and without polling. */
static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed = PTHREAD_COND_INITIALIZER;

static Class *load_for_verifier(Class *type, const char *name) {
    bool is_own = !strcmp(name, pool_name(type, type->table->this_index));
    return is_own ? type : load_class(type->loader, name);
}

/* Python checks the code, and leaves the questions that need other classes to be answered here. */
static bool verify(Class *type) {
    if (type->is_trusted || options.skip_verification) return true;
    const Answer *answer = ask(derive_key(type->key, ASK_VERIFICATION, 0),
                               (PythonRequest){ASK_VERIFICATION, .arguments = {(uintptr_t)type}});
    if (!answer_is_good(answer)) return false;
    const VerificationTable *table = (const VerificationTable *)answer;
    const TypeConstraint *constraint = ITEMS(TypeConstraint, table, table->constraints);
    for (uint32_t i = 0; i < table->constraints.count; i++, constraint++) {
        Class *target = load_for_verifier(type, TEXT(table, constraint->target));
        if (target && target->is_interface) continue;
        Class *source = target ? load_for_verifier(type, TEXT(table, constraint->source)) : NULL;
        if (!source) return false;
        if (is_subtype(source, target)) continue;
        throw_new("java/lang/VerifyError", "%s", TEXT(table, constraint->message));
        return false;
    }
    return true;
}

static bool constrain_override(const Method *method, const Method *overridden) {
    return method->holder->loader == overridden->holder->loader ||
           constrain_descriptor(DESCRIPTOR_OF(method), method->holder, overridden->holder);
}

/* JVMS 5.4.2: a method and those it overrides must mean the same classes by their descriptor. */
static bool constrain_overrides(Class *type) {
    if (type->loader == &boot_loader || type->is_interface) return true;
    for (uint32_t slot = 0; slot < type->super->vtable_length; slot++)
        if (type->vtable[slot] != type->super->vtable[slot] &&
            !constrain_override(RECORD(Method, type->vtable[slot]),
                                RECORD(Method, type->super->vtable[slot])))
            return false;
    for (Itable *itable = type->itables; itable < type->itables + type->itable_count; itable++) {
        Class *interface = RECORD(Class, itable->interface);
        bool is_inherited = is_subtype(type->super, interface);
        for (uint32_t i = 0; i < method_count(interface); i++) {
            Method *method = RECORD(Method, RECORD(uint32_t, itable->methods)[i]);
            if (method && (method->holder == type || !is_inherited) &&
                !constrain_override(method, &interface->methods[i]))
                return false;
        }
    }
    return true;
}

/* Racing threads may both do the work, which has no effect but loading. */
bool link_class(Class *type) {
    if (LIKELY(LOAD_ACQUIRE(type->state) != STATE_LOADED)) return true;
    if (!check_stack() || (type->super && !link_class(type->super))) return false;
    for (uint32_t i = 0; i < interface_count(type); i++)
        if (!link_class(type->interfaces[i])) return false;
    if (!verify(type) || !constrain_overrides(type)) return false;
    COMPARE_AND_SET(type->state, STATE_LOADED, STATE_LINKED);
    return true;
}

static void await_other_initializer(Class *type) {
    pthread_mutex_lock(&state_lock);
    while (type->state == STATE_INITIALIZING) pthread_cond_wait(&state_changed, &state_lock);
    pthread_mutex_unlock(&state_lock);
}

static bool claim(Class *type) {
    pthread_mutex_lock(&state_lock);
    bool is_ours = type->state == STATE_LINKED;
    if (is_ours) {
        type->initializer = self;
        STORE_RELEASE(type->state, STATE_INITIALIZING);
    }
    pthread_mutex_unlock(&state_lock);
    return is_ours;
}

static void finish(Class *type, ClassState state) {
    pthread_mutex_lock(&state_lock);
    STORE_RELEASE(type->state, state);
    type->initializer = NULL;
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&state_lock);
}

static bool set_constant_values(Class *type) {
    for (Field *field = type->fields; field < type->fields + field_count(type); field++) {
        uint16_t index = field->info->constant_value;
        if (!index) continue;
        char letter = *DESCRIPTOR_OF(field);
        Value value = letter == 'L' ? ref_value(intern_text(pool_name(type, index)))
                                    : pool_number(type, index);
        if (has_exception()) return false;
        store_value((void *)field->offset, letter, value);
    }
    return true;
}

/* There can be exponentially many paths to an interface, so those with parents are remembered. */
static bool initialize_unseen_interfaces(Class *type, Map *seen) {
    for (uint32_t i = 0; i < interface_count(type); i++) {
        Class *interface = type->interfaces[i];
        if (map_get(seen, &type->interfaces[i], sizeof interface)) continue;
        if (interface_count(interface))
            map_put(seen, &type->interfaces[i], sizeof interface, interface);
        if (!initialize_unseen_interfaces(interface, seen)) return false;
        if (interface->layout->has_default_methods && !initialize_class(interface)) return false;
    }
    return true;
}

static bool initialize_interfaces_with_defaults(Class *type) {
    Map seen = {0};
    bool has_succeeded = initialize_unseen_interfaces(type, &seen);
    free(seen.entries);
    return has_succeeded;
}

/* Later attempts get this as their cause. It does not hold on to the exception itself. */
static void remember_error(Class *type, Ref exception) {
    SCOPED_TEXT name = external_name(class_of(exception));
    SCOPED_TEXT message =
        string_text(FIELD(Ref, exception, "java/lang/Throwable", "detailMessage"));
    SCOPED_TEXT thread = string_text(FIELD(Ref, self->state.current, "java/lang/Thread", "name"));
    throw_new("java/lang/ExceptionInInitializerError", "Exception %s%s%s [in thread \"%s\"]", name,
              message ? ": " : "", message ? message : "", thread);
    Ref error = take_exception();
    SET_REF_FIELD(error, "java/lang/Throwable", "backtrace",
                  FIELD(Ref, exception, "java/lang/Throwable", "backtrace"));
    FIELD(int32_t, error, "java/lang/Throwable", "depth") =
        FIELD(int32_t, exception, "java/lang/Throwable", "depth");
    set_class_root(type, &type->initialization_error, error);
}

static bool run_initializer(Class *type) {
    bool is_ready = set_constant_values(type) &&
                    (type->is_interface || !type->super ||
                     (initialize_class(type->super) && initialize_interfaces_with_defaults(type)));
    Method *initializer = declared_method(type, "<clinit>", "()V");
    if (is_ready && initializer) call_method(initializer, NULL);
    Ref exception = take_exception();
    if (exception) remember_error(type, exception);
    finish(type, exception ? STATE_ERRONEOUS : STATE_INITIALIZED);
    if (!exception) return true;
    if (!is_subtype(class_of(exception), BOOT_CLASS("java/lang/Error")))
        exception = construct(BOOT_METHOD("java/lang/ExceptionInInitializerError", "<init>",
                                          "(Ljava/lang/Throwable;)V"),
                              ARGUMENTS(ref_value(exception)));
    if (exception) throw_object(exception);
    return false;
}

bool initialize_slowly(Class *type) {
    if (type->initializer == self) return true;
    if (!link_class(type)) return false;
    if (claim(type)) return run_initializer(type);
    OUTSIDE_JAVA(await_other_initializer(type));
    if (type->state == STATE_INITIALIZED) return true;
    SCOPED_TEXT name = external_name(type);
    SCOPED_TEXT message = format_text("Could not initialize class %s", name);
    throw_with_cause("java/lang/NoClassDefFoundError", message, type->initialization_error);
    return false;
}
