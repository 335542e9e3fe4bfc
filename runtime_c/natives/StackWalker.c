/* java.lang.StackWalker, which fetches frames in batches while callStackWalk is on the stack.
 *
 * `walk_frames` always starts at the top, so a walk lists the frames below its callStackWalk ahead
 * of need, several times more each time it runs out. That keeps the whole cost proportional to the
 * frames fetched. Those frames cannot change while the walk lasts. */
#include "conversions.h"

#define WALKER "java/lang/StackStreamFactory$AbstractStackWalker"
#define CLASS_FRAME "java/lang/ClassFrameInfo"
#define STACK_FRAME "java/lang/StackFrameInfo"

/* StackStreamFactory's modes. */
enum { CLASS_INFO_ONLY = 0x2, SHOW_HIDDEN_FRAMES = 0x20, FILL_LIVE_STACK_FRAMES = 0x100 };

/* ClassFrameInfo.flags has a method's access flags and these. */
enum { FRAME_CALLER_SENSITIVE = 0x100000, FRAME_HIDDEN = 0x400000 };

enum { READ_AHEAD_FACTOR = 4 };

/* Its address is the JDK's "anchor". */
typedef struct Walk {
    struct Walk *outer; /* a walk's function may start another */
    int32_t mode;
    Vector frames; /* a Method's address in the high half, a bci in the low */
    size_t fetched;
    bool is_complete; /* the list reaches the bottom of the stack */
} Walk;

static __thread Walk *innermost_walk;

typedef struct {
    Walk *walk;
    const Method *entry; /* callStackWalk */
    const Class *facade; /* StackWalker */
    size_t entries_to_pass, limit;
    bool is_past_walker;
} Listing;

static bool is_walker_class(const Listing *listing, const Class *type) {
    return type == listing->entry->holder || type == listing->facade;
}

static bool list_frame(Method *method, uint32_t bci, void *context) {
    Listing *listing = context;
    Walk *walk = listing->walk;
    if (listing->entries_to_pass) {
        listing->entries_to_pass -= method == listing->entry;
        return true;
    }
    if (!listing->is_past_walker && (is_walker_class(listing, method->holder) ||
                                     is_walker_class(listing, method->holder->super)))
        return true;
    listing->is_past_walker = true;
    if (walk->mode & SHOW_HIDDEN_FRAMES || !is_hidden_frame(method))
        vector_push(&walk->frames, (uintptr_t)ADDRESS(method) << 32 | bci);
    return walk->frames.count < listing->limit;
}

static void list_frames(Walk *walk, size_t limit) {
    Listing listing = {
        .walk = walk,
        .entry = BOOT_METHOD(WALKER, "callStackWalk",
                             "(IILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;"
                             "II[Ljava/lang/Object;)Ljava/lang/Object;"),
        .facade = BOOT_CLASS("java/lang/StackWalker"),
        .entries_to_pass = 1,
        .limit = limit,
    };
    for (const Walk *inner = innermost_walk; inner != walk; inner = inner->outer)
        listing.entries_to_pass++;
    walk->frames.count = 0;
    walk_frames(self, list_frame, &listing);
    walk->is_complete = walk->frames.count < limit;
}

/* False after a throw. */
static bool fill_frame(Ref frame, int32_t mode, Method *method, uint32_t bci) {
    FIELD(int32_t, frame, CLASS_FRAME, "flags") |=
        method->info->access |
        (method->info->flags & MEMBER_CALLER_SENSITIVE ? FRAME_CALLER_SENSITIVE : 0) |
        (is_hidden_frame(method) ? FRAME_HIDDEN : 0);
    Ref subject = method->holder->mirror;
    if (!(mode & CLASS_INFO_ONLY)) {
        subject = new_resolved_method(method);
        FIELD(int32_t, frame, STACK_FRAME, "bci") = bci;
    }
    SET_REF_FIELD(frame, CLASS_FRAME, "classOrMemberName", subject);
    return subject;
}

/* Fills the objects in a buffer from `start` up to `end` at most. Returns how many. */
static int32_t fetch_batch(Walk *walk, Ref buffer, int32_t start, int32_t end) {
    size_t needed = walk->fetched + (end - start);
    if (needed > walk->frames.count && !walk->is_complete)
        list_frames(walk, MAX(needed, walk->frames.count * READ_AHEAD_FACTOR));
    int32_t index = start;
    for (; index < end && walk->fetched < walk->frames.count; index++) {
        uintptr_t frame = walk->frames.items[walk->fetched++];
        if (!fill_frame(ELEMENTS(Ref, buffer)[index], walk->mode, RECORD(Method, frame >> 32),
                        frame))
            break;
    }
    return index - start;
}

#define NATIVE_CLASS WALKER

/* (this, mode, frames to skip, scope, continuation, buffer size, start, buffer) */
NATIVE(callStackWalk) {
    if (arguments[1].i & FILL_LIVE_STACK_FRAMES) {
        throw_new("java/lang/UnsupportedOperationException",
                  "This VM does not show the locals and operands of frames");
        return NO_VALUE;
    }
    Walk walk = {.outer = innermost_walk, .mode = arguments[1].i, .fetched = arguments[2].i};
    innermost_walk = &walk;
    int32_t start = arguments[6].i;
    int32_t count = fetch_batch(&walk, arguments[7].ref, start, arguments[5].i);
    Value result = NO_VALUE;
    if (!has_exception())
        result =
            call_method(BOOT_METHOD(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;"),
                        ARGUMENTS(arguments[0], long_value((intptr_t)&walk), arguments[2],
                                  int_value(count), int_value(start), int_value(start + count)));
    innermost_walk = walk.outer;
    free(walk.frames.items);
    return result;
}

/* (this, mode, anchor, size of the last batch, buffer size, start, buffer) */
NATIVE_OVERLOAD(fetchStackFrames, "(IJIII[Ljava/lang/Object;)I") {
    for (Walk *walk = innermost_walk; walk; walk = walk->outer)
        if ((intptr_t)walk == arguments[2].j)
            return int_value(fetch_batch(walk, arguments[6].ref, arguments[5].i, arguments[4].i));
    throw_new("java/lang/InternalError", "The stack walk is not open on this thread");
    return NO_VALUE;
}

NATIVE_OVERLOAD(setContinuation, "(J[Ljava/lang/Object;Ljdk/internal/vm/Continuation;)V") {
    throw_new("java/lang/UnsupportedOperationException", "This VM does not support continuations");
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/StackStreamFactory"

#define HAS_MODE(mode) (STATIC_FIELD(int32_t, NATIVE_CLASS, #mode) == mode)

NATIVE(checkStackWalkModes) {
    return int_value(HAS_MODE(CLASS_INFO_ONLY) && HAS_MODE(SHOW_HIDDEN_FRAMES) &&
                     HAS_MODE(FILL_LIVE_STACK_FRAMES));
}

#undef NATIVE_CLASS
#define NATIVE_CLASS STACK_FRAME

static Method *method_of_frame(Ref frame) {
    return AT(Method *, FIELD(Ref, frame, CLASS_FRAME, "classOrMemberName"), HIDDEN_SLOT_OFFSET);
}

NATIVE(expandStackFrameInfo) {
    Ref frame = arguments[0].ref;
    const Method *method = method_of_frame(frame);
    Ref name = intern_text(NAME_OF(method));
    Ref descriptor = name ? new_string(DESCRIPTOR_OF(method)) : 0;
    if (!descriptor) return NO_VALUE;
    SET_REF_FIELD(frame, STACK_FRAME, "name", name);
    /* Another thread may already have replaced the descriptor with a MethodType. */
    Ref *type = &FIELD(Ref, frame, STACK_FRAME, "type");
    if (COMPARE_AND_SET(*type, 0, descriptor)) mark_card(type);
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/StackTraceElement"

NATIVE(initStackTraceElement) {
    Ref frame = arguments[1].ref;
    fill_stack_trace_element(arguments[0].ref, method_of_frame(frame),
                             FIELD(int32_t, frame, STACK_FRAME, "bci"));
    return NO_VALUE;
}
