/* The VM's state in native memory, which Python and compiled code read too.
 *
 * Records live in the arena, a shared mapping below 2 GB, so an address fits 32 bits and the
 * compile worker sees them at the same place. They are only appended to, and a fact in them stays
 * true once it is: the arena is the compiler's journal. cffi reads this header too.
 */
#pragma once
#include "tables.h"

enum {
    ARENA_START = 0x50000000,
    ARENA_END = 0x6a000000,
    CARD_TABLE = 0x6a000000, /* one byte per card, from address 0 */
    CODE_START = 0x6f000000,
    CODE_END = 0x7fff0000, /* below the shadow memory of AddressSanitizer */

    REFERENCE_SHIFT = 3,
    CARD_SHIFT = 9,

    HEADER_SIZE = 8,
    MARK_OFFSET = 4, /* a lock byte, then 24 bits of identity hash */
    HASH_SHIFT = 8,
    MAX_ARRAY_LENGTH = 0x7ffffffd,
    BCI_BITS = 16,
    ARRAY_LENGTH_OFFSET = 8,
    ARRAY_BASE = 16,
    LARGE_OBJECT_SIZE = 16384,
    HIDDEN_SLOT_OFFSET = 8, /* eight bytes in a Class, ClassLoader, Module or ResolvedMethodName */
    STATICS_OFFSET = 112,   /* in the mirror */

    DISPLAY_SIZE = 8,
    ITABLE_CACHE_SIZE = 16,
    RECEIVER_ROWS = 3,
    CLAIMED_ROW = 1,
    LOCK_REENTERED_BIT = 32,
    INSPECTED_LOCKS = 2,  /* compiled code reads so many below `lock_top`, even if none is held */
    TICK_INTERVAL = 1024, /* baseline code reports every so many calls or iterations */

    WORKER_SOCKET = 3, /* its file descriptors */
    WORKER_ARENA = 4,
    WORKER_LOCK = 5, /* shared while there is work left after the program has ended */
};

/* An object's address shifted right by REFERENCE_SHIFT. */
typedef uint32_t Ref;

/* An argument or result. Only the low half of a 32-bit value has meaning. */
typedef union {
    uint64_t bits;
    int32_t i;
    int64_t j;
    float f;
    double d;
    Ref ref;
} Value;

typedef struct Class Class;
typedef struct Method Method;
typedef struct Loader Loader;
typedef struct Package Package;
typedef struct Code Code;

typedef enum {
    STATE_LOADED,
    STATE_LINKED,
    STATE_INITIALIZING,
    STATE_INITIALIZED,
    STATE_ERRONEOUS,
} ClassState;

typedef struct {
    uint64_t offset; /* in the instance; the address of a static */
    Class *holder;
    const FieldInfo *info;
} Field;

/* A failed speculation, so that the next compilation does without it. */
typedef struct Trap {
    struct Trap *next;
    uint32_t bci, reason;
} Trap;

struct Method {
    void *entry; /* called with the Method in the static chain register; stored with release */
    Class *holder;
    const MethodInfo *info;
    uint32_t *data;  /* link sites and counters, laid out by Python; set once, by CAS */
    void *native;    /* the VM's or a library's implementation */
    Code *codes;     /* newest first; written under the metadata lock */
    Trap *traps;     /* written under the metadata lock */
    uint32_t slot;   /* in the vtable, or NO_SLOT */
    uint8_t binding; /* Binding */
    uint8_t tier;    /* of `entry` */
    uint8_t recompilations;
};

/* The last two mark a stand-in that throws, which is put where selection fails (JVMS 5.4.6). */
typedef enum {
    BINDING_NONE,
    BINDING_BYTECODE,
    BINDING_VM,
    BINDING_JNI,
    BINDING_ABSTRACT,
    BINDING_CONFLICT,
    BINDING_NOT_PUBLIC,
} Binding;

/* The start of a method's data. The counters of its blocks follow, and then its sites. */
typedef struct {
    uint32_t block_count;
    uint32_t invocations;
} DataHeader;

/* How a site uses its constant. A site is `use << 16 | pool index`; its word is 0 until linked, and
 * the word before it then tells when, by the journal's clock. */
typedef enum {
    USE_CLASS,       /* Class */
    USE_NEW,         /* Class, initialised */
    USE_ARRAY_CLASS, /* the Class of arrays of it */
    USE_CONSTANT,    /* Ref: a string, mirror, method type or handle */
    USE_DYNAMIC,     /* Ref to an Object[1] with the boxed value */
    USE_GET_FIELD,   /* a FieldSite */
    USE_PUT_FIELD,
    USE_GET_STATIC, /* the same, its holder initialised */
    USE_PUT_STATIC,
    USE_STATIC,    /* Method, its holder initialised */
    USE_SPECIAL,   /* Method */
    USE_VIRTUAL,   /* a DispatchSite */
    USE_INTERFACE, /* a DispatchSite */
    USE_HANDLE,    /* the adapter Method, then the Ref of its last argument */
    USE_INDY,      /* the same */
} SiteUse;

typedef struct {
    uint32_t type; /* claimed by CAS as CLAIMED_ROW, and stored with release after `target` */
    uint32_t target, count;
} ReceiverRow;

/* The offset is repeated here to save a cache miss. */
typedef struct {
    uint32_t field;
    uint32_t offset[2];
} FieldSite;

/* The counts are racy, which costs only precision. */
typedef struct {
    uint32_t method;
    uint32_t interface; /* that the receiver must implement, if selection does not prove it */
    ReceiverRow receivers[RECEIVER_ROWS];
    uint32_t other_receivers;
} DispatchSite;

typedef union {
    struct {
        uint32_t interface;
        uint32_t methods; /* address of a Method's address for each of the interface's methods */
    };
    uint64_t word;
} Itable;

struct Class {
    uint32_t instance_size;
    uint8_t kind;          /* ClassKind */
    uint8_t element_shift; /* of an array or a primitive */
    uint8_t state;         /* ClassState; changes under the initialisation lock, with release */
    char letter;           /* of a primitive or an array's elements */
    Ref mirror;            /* mirrors never move; 0 once the class is unloaded */
    uint8_t is_collectable, is_interface, is_hidden, has_finalizer;
    uint64_t reference_map; /* bit n: word n is traced; bit 0: see the layout's list instead */
    uint32_t depth;         /* superclasses above it; DISPLAY_SIZE or more if not in displays */
    uint32_t display[DISPLAY_SIZE];
    uint32_t itable_count;
    Class *element;
    uint64_t interface_bits; /* a bloom filter of the low six bits of its interfaces' keys */
    Itable itable_cache[ITABLE_CACHE_SIZE]; /* by key; each is read and written as one word */
    Itable *itables;

    Key key;
    uint32_t definition; /* how many classes with this key came before */
    uint32_t defined_at; /* by the journal's clock */
    const char *name;
    const ClassTable *table; /* null for arrays and primitives, like `layout` */
    const LayoutTable *layout;
    const DetailsTable *details;
    uint64_t source; /* where the class file is: in the arena, or else in the module image */
    uint32_t source_size;
    uint32_t is_in_image;
    Class *super;
    Class **interfaces;
    Class **supertypes;
    Class *array;     /* set once, under the metadata lock */
    Class *nest_host; /* of a hidden class: any class of its nest, which saves loading the host */
    Class *next;      /* in the list of all classes */
    Loader *loader;
    Package *package;
    Field *fields;
    Method *methods;
    uint32_t *resolved; /* by pool index: what it resolved to, or 0; set once, by CAS */
    struct Root *roots;
    struct Failure *failures;
    struct Thread *initializer;
    Ref initialization_error;
    uint8_t is_boot;
    uint8_t is_trusted; /* the JDK's or the VM's own, and so not verified */
    uint32_t vtable_length;
    uint32_t vtable[];
};

typedef enum {
    CODE_CACHED, /* from an earlier run, and what it assumes does not hold yet */
    CODE_INSTALLING,
    CODE_REQUESTED,
    CODE_COMPILING, /* the one state that the worker writes */
    CODE_INSTALLED,
    CODE_FAILED,
    CODE_RETIRED,
} CodeState;

struct Code {
    Code *next;
    Method *method;
    const CodeTable *table;
    uint32_t *values; /* of the table's steps, where they are addresses in the arena */
    void *start;
    uint32_t tier, entry;
    uint32_t saved_registers;
    uint32_t trap_count;
    uint32_t size;
    uint32_t blocker;        /* the step that last kept it from being installed */
    uint32_t unready_count;  /* of its groups of facts */
    uint32_t idle_traps;     /* for facts that are still not true */
    uint32_t all_traps;      /* counted only for the logs; atomic */
    uint32_t compile_micros; /* written by the worker before it answers */
    uint32_t has_run;        /* of code for a call, only known with --jit-snapshot */
    uint32_t is_cached;      /* it comes from an earlier run */
    uint32_t requested_at;   /* by the journal's clock */
    uint32_t state;          /* CodeState; stored with release */
    Code *next_request;      /* in the journal; stored with release */
};

/* Copies of constant objects, for the compiler. In a copy a reference is 0, NOT_COPIED or the
 * address of another copy, and only an array that a @Stable field holds may have its elements. */
enum { NOT_COPIED = 1, MAX_COPIED_ELEMENTS = 512 };

typedef struct {
    uint32_t holder; /* the address of a Class, for its mirror, or of a linked site's word */
    uint32_t object;
    uint32_t is_initialized;
} ConstantRoot;

typedef struct {
    uint32_t root_count;
    ConstantRoot *roots;
} Constants;

/* What the worker sends: this, then `size` bytes of CodeTable, or none if it could not compile. It
 * may answer a request again with better code. A request of 0 asks for a fresh copy of the
 * constants. */
typedef struct {
    uint32_t request; /* the address of a Code */
    uint32_t size;
} WorkerMessage;

/* A table that Python wrote in this run. */
typedef struct Answered {
    Key key;
    const Answer *answer;
    struct Answered *next; /* stored with release */
} Answered;

/* At ARENA_START. */
typedef struct {
    Class *classes;                       /* newest first; stored with release */
    Class *primitives[9];                 /* in the order of "ZBCSIJFDV" */
    Code *requests;                       /* oldest first */
    Answered *answers;                    /* oldest first */
    const char *java_home, *cache_folder; /* the latter is this build's, or null */
    Key image_key, program_key;
    CacheUse *uses; /* set at exit if the program needs a new image */
    uint32_t use_count;
    Constants *constants, *last_constants;
    uint32_t constants_version;    /* raised, with release, when a copy is complete */
    uint32_t clock;                /* counts definitions and links; racy */
    uint32_t blocked_thread_count; /* on monitors; atomic */
    uint32_t is_synchronous;       /* -Xcomp: code is compiled before there is a profile */
    uint32_t is_awaited;           /* -Xcomp or -Xbatch: threads wait for what they ask for */
} Journal;

typedef enum {
    FRAME_BASELINE,
    FRAME_NATIVE,
    FRAME_SUSPENDED, /* inlined in code that trapped, and waiting for its callee */
    FRAME_REPLACED,  /* baseline code whose loop goes on in optimised code */
    FRAME_EXIT,
    FRAME_PYTHON,
} FrameKind;

/* A record on the machine stack. Optimised code has none; its frames are found by frame pointer. */
typedef struct Frame {
    struct Frame *caller;
    uint32_t method;
    uint32_t kind : 4;        /* FrameKind */
    uint32_t ticks : 8;       /* of its loops */
    uint32_t slot_count : 20; /* of the Values that follow a baseline frame */
    uint64_t site;            /* the bci, and above it a bit for each live reference in 48 slots */
} Frame;

/* The start of a Thread, which compiled code reaches through %gs. Only its owner touches it,
 * except `stack_limit`, which another thread raises to ask for a safepoint. */
typedef struct {
    Frame *frames;
    uintptr_t allocation_top, allocation_end;
    uintptr_t stack_limit;
    uint64_t *lock_top, *lock_end;
    Ref exception;
    Ref current; /* Thread.currentThread() */
    uint32_t python_depth;
    uint32_t trap_cause;
} ThreadState;
