/* Links the instructions that use the constant pool: the checks that each makes after resolution
 * (JVMS 6.5), and initialisation. A site's word is set only once nothing is left to check. */
#include "calls.h"
#include "classes.h"
#include "heap.h"

#define INCOMPATIBLE "java/lang/IncompatibleClassChangeError"

typedef struct {
    uint32_t *word;
    Method *method;
    Class *user;
    SiteUse use;
    uint32_t index;
} Site;

static uint32_t set_word(const Site *site, const void *record) {
    site->word[-1] = ++journal->clock;
    if (record) STORE_RELEASE(*site->word, ADDRESS(record));
    return ADDRESS(record);
}

/* While a class is being initialised, other threads must still come here and wait. But they cannot
 * be in one of its static methods. */
static uint32_t set_once_initialized(const Site *site, Class *type, const void *record) {
    bool is_inside = type == site->user && HAS_ACCESS(site->method, ACC_STATIC);
    if (!is_inside && !is_resolving_quietly && !initialize_class(type)) return 0;
    if (is_inside || LOAD_ACQUIRE(type->state) == STATE_INITIALIZED) return set_word(site, record);
    return is_resolving_quietly ? 0 : ADDRESS(record);
}

static uint32_t link_class_use(const Site *site) {
    Class *type = resolve_class_entry(site->user, site->index);
    if (!type) return 0;
    if (site->use == USE_ARRAY_CLASS) return set_word(site, array_class(type));
    if (site->use == USE_CLASS) return set_word(site, type);
    if (!(class_access(type) & (ACC_ABSTRACT | ACC_INTERFACE)))
        return set_once_initialized(site, type, type);
    SCOPED_TEXT name = external_name(type);
    throw_new("java/lang/InstantiationError", "%s", name);
    return 0;
}

static bool check_final_update(const Site *site, const Field *field, bool is_static) {
    const char *kind = is_static ? "static" : "non-static";
    const char *initializer = is_static ? "<clinit>" : "<init>";
    bool is_own = field->holder == site->user;
    if (is_own &&
        (site->user->table->major_version < 53 || !strcmp(NAME_OF(site->method), initializer)))
        return true;
    SCOPED_TEXT holder = external_name(field->holder);
    SCOPED_TEXT user = external_name(site->user);
    if (is_own)
        throw_new("java/lang/IllegalAccessError",
                  "Update to %s final field %s.%s attempted from a different method (%s) than the "
                  "initializer method %s ",
                  kind, holder, NAME_OF(field), NAME_OF(site->method), initializer);
    else
        throw_new("java/lang/IllegalAccessError",
                  "Update to %s final field %s.%s attempted from a different class (%s) than the "
                  "field's declaring class",
                  kind, holder, NAME_OF(field), user);
    return false;
}

static uint32_t link_field(const Site *site) {
    Field *field = resolve_field_entry(site->user, site->index);
    if (!field) return 0;
    bool is_static = site->use >= USE_GET_STATIC;
    if (HAS_ACCESS(field, ACC_STATIC) != is_static) {
        SCOPED_TEXT holder = external_name(field->holder);
        throw_new(INCOMPATIBLE, "Expected %s field %s.%s", is_static ? "static" : "non-static",
                  holder, NAME_OF(field));
        return 0;
    }
    bool is_put = site->use == USE_PUT_FIELD || site->use == USE_PUT_STATIC;
    if (is_put && HAS_ACCESS(field, ACC_FINAL) && !check_final_update(site, field, is_static))
        return 0;
    memcpy(((FieldSite *)site->word)->offset, &field->offset, sizeof field->offset);
    return is_static ? set_once_initialized(site, field->holder, field) : set_word(site, field);
}

static uint32_t link_method(const Site *site) {
    Method *method = resolve_method_entry(site->user, site->index);
    Class *owner =
        method ? resolve_class_entry(site->user, pool_first(site->user, site->index)) : NULL;
    if (!owner) return 0;
    if (HAS_ACCESS(method, ACC_STATIC) != (site->use == USE_STATIC)) {
        SCOPED_TEXT text = describe_method(owner->name, NAME_OF(method), DESCRIPTOR_OF(method));
        throw_new(INCOMPATIBLE, "Expect%s method '%s'",
                  site->use == USE_STATIC ? "ed static" : "ing non-static", text);
        return 0;
    }
    if (site->use == USE_STATIC) return set_once_initialized(site, method->holder, method);
    if (site->use == USE_SPECIAL) return set_word(site, special_target(site->user, owner, method));
    if (site->use == USE_INTERFACE && owner != method->holder)
        ((DispatchSite *)site->word)->interface = ADDRESS(owner);
    return set_word(site, method);
}

static uint32_t link_constant(const Site *site) {
    Ref value = resolve_constant(site->user, site->index);
    if (has_exception()) return 0;
    if (site->use == USE_DYNAMIC) {
        Ref holder = new_array_of(BOOT_CLASS("java/lang/Object"), 1);
        if (!holder) return 0;
        set_element(holder, 0, value);
        value = holder;
    }
    site->word[-1] = ++journal->clock;
    return set_class_root(site->user, site->word, value);
}

/* Of racing threads, the first to finish decides for all (JVMS 5.4.3.6). */
static uint32_t link_adapter(const Site *site) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    bool is_indy = site->use == USE_INDY;
    if (is_indy && rethrow_failure(site->user, (uintptr_t)site->word)) return 0;
    Ref appendix = 0;
    Method *adapter =
        (is_indy ? link_call_site : link_polymorphic)(site->user, site->index, &appendix);
    if (!adapter && is_indy) remember_failure(site->user, (uintptr_t)site->word);
    if (!adapter || !initialize_class(adapter->holder)) return 0;
    pthread_mutex_lock(&lock);
    if (!*site->word) {
        set_class_root(site->user, site->word + 1, appendix);
        set_word(site, adapter);
    }
    pthread_mutex_unlock(&lock);
    return *site->word;
}

uint32_t link_site(uint32_t word, uint32_t method, uint32_t packed) {
    uint32_t linked = LOAD_ACQUIRE(*RECORD(uint32_t, word));
    if (linked) return linked;
    Site site = {RECORD(uint32_t, word), RECORD(Method, method), RECORD(Method, method)->holder,
                 packed >> 16, packed & 0xffff};
    switch (site.use) {
    case USE_CLASS ... USE_ARRAY_CLASS: return link_class_use(&site);
    case USE_GET_FIELD ... USE_PUT_STATIC: return link_field(&site);
    case USE_STATIC ... USE_INTERFACE: return link_method(&site);
    case USE_CONSTANT ... USE_DYNAMIC: return is_resolving_quietly ? 0 : link_constant(&site);
    default: return is_resolving_quietly ? 0 : link_adapter(&site);
    }
}

uint32_t link_site_quietly(uint32_t *word, Method *method, uint32_t site) {
    /* No program can tell when a string was interned. */
    bool is_string =
        site >> 16 == USE_CONSTANT && pool_tag(method->holder, site & 0xffff) == TAG_STRING;
    is_resolving_quietly = !is_string;
    uint32_t linked = link_site(ADDRESS(word), ADDRESS(method), site);
    is_resolving_quietly = false;
    take_exception();
    return linked;
}

void throw_not_implemented(Ref receiver, uint32_t interface) {
    SCOPED_TEXT name = external_name(class_of(receiver));
    SCOPED_TEXT interface_name = external_name(RECORD(Class, interface));
    throw_new(INCOMPATIBLE, "Class %s does not implement the requested interface %s", name,
              interface_name);
}

static void count_receiver(DispatchSite *site, uint32_t type, uint32_t target) {
    for (ReceiverRow *row = site->receivers; row < site->receivers + RECEIVER_ROWS; row++) {
        if (!row->type && COMPARE_AND_SET(row->type, 0, CLAIMED_ROW)) {
            row->target = target;
            STORE_RELEASE(row->type, type);
        }
        if (row->type != type) continue;
        row->count++;
        return;
    }
    site->other_receivers++;
}

uint32_t select_method(uint32_t word, Ref receiver) {
    DispatchSite *site = RECORD(DispatchSite, word);
    if (UNLIKELY(!receiver)) {
        throw_null_pointer();
        return 0;
    }
    Class *type = class_of(receiver);
    Method *resolved = RECORD(Method, site->method), *target = NULL;
    if (LIKELY(!site->interface) || is_subtype(type, RECORD(Class, site->interface)))
        target = virtual_target(type, resolved);
    if (LIKELY(target))
        count_receiver(site, ADDRESS(type), ADDRESS(target));
    else
        throw_not_implemented(receiver,
                              site->interface ? site->interface : ADDRESS(resolved->holder));
    return ADDRESS(target);
}
