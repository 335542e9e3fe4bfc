/* Serves the Python API's calls. Python chooses the method and checks the arguments' types; this
 * builds the values, calls, and sends back what came of it. jvmjit/api/wire.py is the other end.
 *
 * A request is one item. Its reply is the contents of its writable arrays, and then one item.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "calls.h"
#include "heap.h"
#include "reflection.h"

#define STRING "java/lang/String"

/* A primitive's tag is its descriptor letter, and its value is in `bits`. */
typedef enum {
    ITEM_HANDLE = 'h',     /* bits: a global handle, or 0 for null; count: its Class, in a reply */
    ITEM_LATIN1 = 'l',     /* count: bytes, which follow */
    ITEM_UTF16 = 'u',      /* the same */
    ITEM_PRIMITIVES = '[', /* count: elements, which follow; bits: their letter */
    ITEM_OBJECTS = 'o',    /* count: items, which follow; bits: their Class, in a request */
    /* Only in requests: */
    ITEM_WRITABLE = 'w', /* like ITEM_PRIMITIVES, and its contents go back */
    ITEM_REPEATED = '=', /* count: the number of an earlier writable array */
    ITEM_CALL = 'c',     /* bits: a Method; count: its arguments, which follow */
    ITEM_CLASS = 'k',    /* bits: the Class whose loader to ask, or 0; its name follows */
    ITEM_DESCRIBE = 'd', /* bits: a Class */
    ITEM_RELEASE = 'r',  /* bits: a handle; the item that counts follows */
    /* Only in replies: */
    ITEM_WRITTEN = 'W', /* count: the writable arrays whose contents follow, and then an item */
    ITEM_THROWN = 't',  /* a handle follows */
} ItemTag;

typedef struct {
    uint32_t tag, count;
    uint64_t bits;
} Item;

/* A value, with its descriptor letter. */
typedef struct {
    Value value;
    char letter;
} Typed;

typedef struct {
    FILE *in, *out;
} Connection;

enum { DEEPEST_RESULT = 64 };

static int control_socket;

/* --- Requests. After a throw the rest is still read, but nothing more is made or called. --- */

/* If Python has hung up, nothing may be called with what is left. */
static void receive(Connection *c, void *buffer, size_t size) {
    size_t got;
    OUTSIDE_JAVA(got = fread(buffer, 1, size, c->in));
    if (got == size) return;
    memset(buffer, 0, size);
    if (!has_exception()) throw_new("java/io/EOFException", "Python has hung up");
}

static bool is_open(const Connection *c) { return !feof(c->in) && !ferror(c->in); }

static Ref receive_primitives(Connection *c, char letter, uint32_t length) {
    Class *element = primitive_class(letter);
    size_t size = (size_t)length << element->element_shift;
    Ref array = has_exception() ? 0 : new_array_of(element, length);
    if (array) receive(c, ELEMENTS(char, array), size);
    for (char unwanted[4096]; !array && size && is_open(c); size -= MIN(size, sizeof unwanted))
        receive(c, unwanted, MIN(size, sizeof unwanted));
    return array;
}

static Typed evaluate(Connection *c);

static Ref receive_objects(Connection *c, Class *element, uint32_t length) {
    Ref array = has_exception() ? 0 : new_array_of(element, length);
    for (uint32_t i = 0; i < length && is_open(c); i++) {
        Ref object = evaluate(c).value.ref;
        if (array) set_element(array, i, object);
    }
    return array;
}

static Typed evaluate_call(Connection *c, Method *method, uint32_t count) {
    Value arguments[count + 1];
    for (uint32_t i = 0; i < count; i++) arguments[i] = evaluate(c).value;
    if (has_exception()) return (Typed){NO_VALUE, 'L'};
    if (!strcmp(NAME_OF(method), "<init>")) {
        Ref object = check_instantiable(method->holder) ? construct(method, arguments) : 0;
        return (Typed){ref_value(object), 'L'};
    }
    Value result = (HAS_ACCESS(method, ACC_STATIC) ? call_static : call_virtual)(method, arguments);
    char letter = *result_descriptor(DESCRIPTOR_OF(method));
    if (letter == 'V') return (Typed){NO_VALUE, 'L'};
    return (Typed){result, letter == '[' ? 'L' : letter};
}

static Class *find_named_class(Connection *c, const Class *user) {
    SCOPED_TEXT name = string_text(evaluate(c).value.ref);
    if (has_exception()) return NULL;
    return request_class(user ? user->loader : loader_of(system_loader()), name);
}

static void describe_methods(FILE *text, const Class *holder, bool is_inherited) {
    for (const Method *method = holder->methods; method < holder->methods + method_count(holder);
         method++) {
        bool stays_with_holder =
            *NAME_OF(method) == '<' || (holder->is_interface && HAS_ACCESS(method, ACC_STATIC));
        if (!(is_inherited && stays_with_holder) && !(method->info->flags & MEMBER_POLYMORPHIC))
            fprintf(text, "%c%u/%u/%s/%s", 0, ADDRESS(method), method->info->access,
                    NAME_OF(method), DESCRIPTOR_OF(method));
    }
}

/* A byte[] of entries with zeros between: the names of the class and its supertypes, each after a
 * slash and before its methods. */
static Ref describe_class(Class *type) {
    SCOPED_TEXT bytes = NULL;
    size_t size;
    FILE *text = open_memstream(&bytes, &size);
    for (uint32_t i = 0; i <= (type->layout ? type->layout->supertypes.count : 1); i++) {
        Class *holder = type->layout ? type->supertypes[i] : i ? type->super : type;
        fprintf(text, "%c/%s", 0, holder->name);
        describe_methods(text, holder, i > 0);
    }
    fclose(text);
    return new_byte_array(bytes + 1, size - 1);
}

static Ref evaluate_reference(Connection *c, Item item) {
    Ref array;
    switch (item.tag) {
    case ITEM_HANDLE: return item.bits ? *(Ref *)item.bits : 0;
    case ITEM_UTF16:
        array = receive_primitives(c, 'C', item.count / 2);
        return has_exception() ? 0
                               : new_string_from_chars(ELEMENTS(uint16_t, array), item.count / 2);
    case ITEM_PRIMITIVES: return receive_primitives(c, item.bits, item.count);
    case ITEM_WRITABLE:
        array = receive_primitives(c, item.bits, item.count);
        if (array) vector_push(&self->pinned, array);
        return array;
    case ITEM_REPEATED: return has_exception() ? 0 : self->pinned.items[item.count];
    case ITEM_OBJECTS: return receive_objects(c, RECORD(Class, item.bits), item.count);
    case ITEM_DESCRIBE: return describe_class(RECORD(Class, item.bits));
    default: return 0;
    }
}

static Typed evaluate(Connection *c) {
    Item item;
    for (receive(c, &item, sizeof item); item.tag == ITEM_RELEASE; receive(c, &item, sizeof item))
        delete_global_handle((Ref *)item.bits);
    if (item.tag == ITEM_CALL) return evaluate_call(c, RECORD(Method, item.bits), item.count);
    if (item.tag == ITEM_CLASS)
        return (Typed){long_value(ADDRESS(find_named_class(c, RECORD(Class, item.bits)))), 'J'};
    if (item.tag && primitive_class(item.tag)) return (Typed){{.bits = item.bits}, item.tag};
    return (Typed){ref_value(evaluate_reference(c, item)), 'L'};
}

/* --- Replies --- */

static void send_item(Connection *c, uint32_t tag, uint32_t count, uint64_t bits) {
    OUTSIDE_JAVA(fwrite(&(Item){tag, count, bits}, sizeof(Item), 1, c->out));
}

static void send_contents(Connection *c, Ref array) {
    volatile Ref pinned = array; /* libc may keep only a pointer beyond the part that it has sent */
    size_t size = contents_size(array);
    OUTSIDE_JAVA(fwrite(ELEMENTS(char, array), 1, size, c->out));
    (void)pinned;
}

static void send_handle(Connection *c, Ref object) {
    if (!object) return send_item(c, ITEM_HANDLE, 0, 0);
    send_item(c, ITEM_HANDLE, ADDRESS(class_of(object)),
              (uintptr_t)new_global_handle(object, false));
}

/* An array that is within itself, or too deep, goes as a handle. */
static bool can_unfold(Ref array, const Ref *enclosing, int depth) {
    for (int i = 0; i < depth; i++)
        if (enclosing[i] == array) return false;
    return depth < DEEPEST_RESULT;
}

static void send_object(Connection *c, Ref object, Ref *enclosing, int depth) {
    if (!object) return send_handle(c, 0);
    const Class *type = class_of(object);
    Value value;
    char letter = unbox(object, &value);
    if (letter) {
        send_item(c, letter, 0, value.bits);
    } else if (type == BOOT_CLASS(STRING)) {
        Ref bytes = FIELD(Ref, object, STRING, "value");
        bool is_wide = FIELD(uint8_t, object, STRING, "coder");
        send_item(c, is_wide ? ITEM_UTF16 : ITEM_LATIN1, array_length(bytes), 0);
        send_contents(c, bytes);
    } else if (type->kind == CLASS_PRIMITIVE_ARRAY) {
        send_item(c, ITEM_PRIMITIVES, array_length(object), type->letter);
        send_contents(c, object);
    } else if (type->kind == CLASS_OBJECT_ARRAY && can_unfold(object, enclosing, depth)) {
        send_item(c, ITEM_OBJECTS, array_length(object), 0);
        enclosing[depth] = object;
        for (int32_t i = 0; i < array_length(object); i++)
            send_object(c, ELEMENTS(Ref, object)[i], enclosing, depth + 1);
    } else {
        send_handle(c, object);
    }
}

static __attribute__((noinline)) void serve_request(Connection *c) {
    Typed result = evaluate(c);
    Ref exception = take_exception();
    if (!is_open(c)) return;
    if (self->pinned.count) send_item(c, ITEM_WRITTEN, self->pinned.count, 0);
    for (size_t i = 0; i < self->pinned.count; i++) send_contents(c, self->pinned.items[i]);
    if (exception) {
        send_item(c, ITEM_THROWN, 0, 0);
        send_handle(c, exception);
    } else if (result.letter == 'L') {
        send_object(c, result.value.ref, (Ref[DEEPEST_RESULT]){0}, 0);
    } else {
        send_item(c, result.letter, 0, result.value.bits);
    }
    OUTSIDE_JAVA(fflush(c->out));
}

/* --- Threads --- */

static void serve_connection(int socket) {
    Connection c = {fdopen(socket, "r"), fdopen(fcntl(socket, F_DUPFD_CLOEXEC, 0), "w")};
    if (c.in && c.out && create_thread_object("Python", 0, true)) {
        SET_REF_FIELD(self->object, "java/lang/Thread", "contextClassLoader", system_loader());
        while (is_open(&c)) {
            serve_request(&c);
            self->pinned.count = 0;
            wipe_dead_stack(); /* or the next call would find this one's arrays still in the heap */
        }
    }
    take_exception();
    OUTSIDE_JAVA(if (c.out) fclose(c.out));
    c.in ? fclose(c.in) : close(socket);
}

/* -1 once the other end is closed. */
static int receive_socket(void) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control;
    for (;;) {
        struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        ssize_t got = recvmsg(control_socket, &message, MSG_CMSG_CLOEXEC);
        if (got > 0 && CMSG_FIRSTHDR(&message)) return *(int *)CMSG_DATA(&control.header);
        if (!got || (got < 0 && errno != EINTR)) return -1;
    }
}

/* The thread that gets a socket starts the next one to wait, and serves it. */
static void await_connection(void) {
    int socket = receive_socket();
    attach_thread();
    if (socket < 0) shut_down(0);
    run_on_new_stack(await_connection, 0);
    serve_connection(socket);
    detach_thread();
}

static void boot_and_serve(void) {
    attach_thread();
    boot_jdk();
    detach_thread();
    await_connection();
}

void vm_serve(const Options *given, int control) {
    control_socket = control;
    fcntl(control, F_SETFD, FD_CLOEXEC);
    vm_create(given);
    run_on_new_stack(boot_and_serve, 0);
    for (;;) pause();
}
