/* Dynamic call sites and calls through method handles.
 *
 * The JDK links an invokedynamic (JVMS 5.4.3.6) or a signature polymorphic call (2.9.3) to a static
 * adapter and an appendix for it. Adapters end in invokeBasic and linkTo*, whose targets are found
 * here. For the common bootstrap methods, which are slow to run, Python generates a class that does
 * what the call site would.
 */
#include "invoke.h"

#include "calls.h"
#include "resolution.h"

/* --- Sites that the JDK links --- */

static Ref new_appendix_box(void) { return new_array_of(BOOT_CLASS("java/lang/Object"), 1); }

/* Unpacks what an upcall returned, unless it threw. */
static Method *adopt_adapter(Class *user, Ref member_name, Ref appendix_box, Ref *appendix) {
    if (has_exception()) return NULL;
    Method *adapter = member_name_method(member_name);
    /* The JDK caches its adapters only softly. */
    if (adapter->holder->is_collectable) keep_with_class(user, adapter->holder->mirror);
    *appendix = ELEMENTS(Ref, appendix_box)[0];
    return initialize_class(adapter->holder) ? adapter : NULL;
}

Method *link_polymorphic(Class *user, uint32_t index, Ref *appendix) {
    Method *declaration = resolve_method_entry(user, index);
    Ref type = declaration ? method_type_of(user, pool_member_descriptor(user, index)) : 0;
    Ref name = type ? intern_text(NAME_OF(declaration)) : 0;
    Ref appendix_box = name ? new_appendix_box() : 0;
    if (!appendix_box) return NULL;
    Value adapter = call_static(BOOT_METHOD(METHOD_HANDLE_NATIVES, "linkMethod", NULL),
                                ARGUMENTS(ref_value(user->mirror), int_value(REF_INVOKE_VIRTUAL),
                                          ref_value(declaration->holder->mirror), ref_value(name),
                                          ref_value(type), ref_value(appendix_box)));
    return adopt_adapter(user, adapter.ref, appendix_box, appendix);
}

static Method *link_by_bootstrap(Class *user, uint32_t index, Ref *appendix) {
    Ref appendix_box = new_appendix_box();
    if (!appendix_box) return NULL;
    Method *linker = BOOT_METHOD(METHOD_HANDLE_NATIVES, "linkCallSite", NULL);
    Ref adapter = run_bootstrap(user, index, linker, appendix_box);
    return adopt_adapter(user, adapter, appendix_box, appendix);
}

/* --- Sites that the VM links --- */

/* Whether a nestmate's bytecode can do what a MethodHandle entry does. It may throw. */
static bool is_usable_by_nestmate(Class *user, uint32_t handle) {
    ReferenceKind kind = pool_first(user, handle);
    const Class *holder;
    uint16_t access;
    if (is_field_kind(kind)) {
        const Field *field = resolve_field_entry(user, pool_last(user, handle));
        if (!field) return false;
        holder = field->holder, access = field->info->access;
    } else {
        const Method *method = resolve_method_entry(user, pool_last(user, handle));
        if (!method || is_polymorphic(method)) return false;
        holder = method->holder, access = method->info->access;
    }
    if (is_static_kind(kind) != ((access & ACC_STATIC) != 0)) return false; /* the JDK objects */
    return !(access & ACC_PROTECTED) || holder->package == user->package;
}

static bool can_generate_site_class(Class *user, const BootstrapInfo *bootstrap) {
    /* Another class has no way to name a hidden one. */
    if (!bootstrap->linked_by_vm || user->is_hidden) return false;
    for (uint32_t i = 0; i < bootstrap->arguments.count; i++) {
        uint32_t argument = bootstrap_argument(user, bootstrap, i);
        if (pool_tag(user, argument) == TAG_METHOD_HANDLE && !is_usable_by_nestmate(user, argument))
            return false;
    }
    return true;
}

static Class *generate_site_class(Class *user, uint32_t index) {
    const Answer *answer =
        ask(derive_key(user->key, ASK_CALL_SITE, index),
            (PythonRequest){.kind = ASK_CALL_SITE, .arguments = {(uintptr_t)user, index}});
    if (!answer || !answer_is_good(answer)) return NULL;
    const BytesTable *table = (const BytesTable *)answer;
    if (!table->bytes.count) return NULL;
    return define_class(&(Definition){
        .loader = user->loader,
        .bytes = ITEMS(uint8_t, table, table->bytes),
        .length = table->bytes.count,
        .source = user->name,
        .protection_domain = FIELD(Ref, user->mirror, "java/lang/Class", "protectionDomain"),
        .nest_host = user,
        .is_hidden = true,
        .is_strong = true,
        .is_generated = true,
    });
}

/* The generated class that all sites of a pool entry share. Null if there is none, or after a
 * throw. */
static Class *site_class(Class *user, uint32_t index) {
    if (!LOAD_ACQUIRE(user->resolved[index])) {
        if (!can_generate_site_class(user, bootstrap_of(user, index))) return NULL;
        Class *generated = generate_site_class(user, index);
        if (!generated || !initialize_class(generated)) return NULL;
        /* A class loader can tell that the JDK looks for the nest's host for lambdas alone. */
        if (interface_count(generated)) nest_host_of(user);
        COMPARE_AND_SET(user->resolved[index], 0, ADDRESS(generated));
    }
    return RECORD(Class, user->resolved[index]);
}

Method *link_call_site(Class *user, uint32_t index, Ref *appendix) {
    *appendix = 0;
    Class *generated = site_class(user, index);
    if (generated) return declared_method(generated, SITE_LINK_METHOD, NULL);
    return has_exception() ? NULL : link_by_bootstrap(user, index, appendix);
}

/* --- invokeBasic and linkTo* --- */

uint32_t basic_target(Ref handle) {
    if (UNLIKELY(!handle)) {
        throw_null_pointer();
        return 0;
    }
    Ref form = FIELD(Ref, handle, "java/lang/invoke/MethodHandle", "form");
    return ADDRESS(member_name_method(FIELD(Ref, form, "java/lang/invoke/LambdaForm", "vmentry")));
}

uint32_t handle_target(Ref member_name, Ref receiver, uint32_t reference_kind) {
    Method *method = member_name_method(member_name);
    if (reference_kind == REF_INVOKE_STATIC) return ADDRESS(method);
    if (UNLIKELY(!receiver)) {
        throw_null_pointer();
        return 0;
    }
    /* invokeBasic is the only polymorphic instance method that a MemberName resolves to. */
    if (is_polymorphic(method)) return basic_target(receiver);
    if (reference_kind == REF_INVOKE_SPECIAL) return ADDRESS(method);
    Method *selected = virtual_target(class_of(receiver), method);
    if (UNLIKELY(!selected)) throw_not_implemented(receiver, ADDRESS(method->holder));
    return ADDRESS(selected);
}
