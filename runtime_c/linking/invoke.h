/* What the VM shares with java.lang.invoke, beyond classes.h. */
#pragma once
#include "classes.h"

#define METHOD_HANDLE_NATIVES "java/lang/invoke/MethodHandleNatives"
#define MEMBER_NAME "java/lang/invoke/MemberName"

static inline bool is_field_kind(ReferenceKind kind) { return kind <= REF_PUT_STATIC; }
static inline bool is_static_kind(ReferenceKind kind) {
    return kind == REF_GET_STATIC || kind == REF_PUT_STATIC || kind == REF_INVOKE_STATIC;
}

/* --- Bootstrap methods --- */

/* Of a Dynamic or InvokeDynamic entry. */
static inline const BootstrapInfo *bootstrap_of(const Class *user, uint32_t index) {
    return ITEMS(BootstrapInfo, user->table, user->table->bootstraps) + pool_first(user, index);
}
static inline uint16_t bootstrap_argument(const Class *user, const BootstrapInfo *bootstrap,
                                          uint32_t number) {
    return ITEMS(uint16_t, user->table, bootstrap->arguments)[number];
}

/* Resolves the parts of such an entry and has the JDK run its bootstrap method. `linker` is
 * linkDynamicConstant, or linkCallSite with the Object[1] for its appendix. Check `has_exception`.
 */
Ref run_bootstrap(Class *user, uint32_t index, Method *linker, Ref appendix_box);

/* An arena place that holds an object, or null, for as long as the class lives. */
Ref *keep_with_class(Class *owner, Ref object);

/* --- MemberNames --- */

/* The bits of MemberName.flags above the access flags. */
enum {
    NAME_IS_METHOD = 0x10000,
    NAME_IS_CONSTRUCTOR = 0x20000,
    NAME_IS_FIELD = 0x40000,
    NAME_CALLER_SENSITIVE = 0x100000,
    NAME_TRUSTED_FINAL = 0x200000,
    NAME_HIDDEN = 0x400000,
    NAME_KIND_SHIFT = 24,
};

static inline int32_t member_name_flags(Ref member_name) {
    return FIELD(int32_t, member_name, MEMBER_NAME, "flags");
}
static inline ReferenceKind member_name_kind(Ref member_name) {
    return member_name_flags(member_name) >> NAME_KIND_SHIFT & 0xF;
}

/* These leave `name` and `type` alone. The first may throw OutOfMemoryError. */
void init_method_member_name(Ref member_name, Method *method);
void init_field_member_name(Ref member_name, const Field *field, bool is_setter);

/* The field of a resolved MemberName. Null after throwing. */
Field *member_name_field(Ref member_name);

/* False after throwing, but a speculative call may just fail. `caller` may be null. */
bool resolve_member_name(Ref member_name, Class *caller, bool imposes_constraints,
                         bool is_speculative);

/* What a site calls in the class that the VM generates for it. */
#define SITE_LINK_METHOD "link$"
