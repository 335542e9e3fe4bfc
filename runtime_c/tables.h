/* The tables that Python writes and C reads.
 *
 * Each is the answer to one question and a pure function of the question's key. It is one block of
 * memory without pointers, so it can be stored and mapped again anywhere. cffi reads this header
 * too, so it holds declarations only.
 */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} Key;

/* An offset from the start of the table to NUL-terminated modified UTF-8; 0 for none. */
typedef uint32_t Text;

/* An offset from the start of the table, and a number of items. */
typedef struct {
    uint32_t offset, count;
} List;

/* Starts every table. With an error, nothing follows but the two texts. */
typedef struct {
    uint32_t size;
    Text error_class, error_message;
} Answer;

typedef enum {
    MEMBER_CALLER_SENSITIVE = 1,
    MEMBER_HIDDEN = 2,
    MEMBER_FORCE_INLINE = 4,
    MEMBER_DONT_INLINE = 8,
    MEMBER_INTRINSIC = 16,
    MEMBER_STABLE = 32,
    MEMBER_POLYMORPHIC = 64, /* JVMS 2.9.3 */
    MEMBER_RESERVED_STACK = 128,
} MemberFlag;

typedef struct {
    Text name, descriptor;
    uint16_t access, flags;
    uint16_t constant_value; /* pool index, or 0 */
} FieldInfo;

typedef struct {
    Text name, descriptor;
    uint16_t access, flags;
    uint16_t argument_count; /* with the receiver; a long counts once */
} MethodInfo;

typedef struct {
    uint16_t handle;
    uint16_t linked_by_vm; /* ask for a generated class first */
    List arguments;        /* uint16_t pool indexes */
} BootstrapInfo;

/* What depends on the class's bytes alone. */
typedef struct {
    Answer answer;
    List tags; /* uint8_t */
    /* uint32_t. Utf8: a Text. Int, float: the bits. Long, double: high word, then low in the next.
     * Others: the entry's last field, with the one before it, if any, in the high half. */
    List pool;
    List interfaces;   /* uint16_t pool indexes */
    List fields;       /* FieldInfo */
    List methods;      /* MethodInfo */
    List method_order; /* uint16_t method indexes, by name and then descriptor */
    List bootstraps;   /* BootstrapInfo */
    List nest_members; /* uint16_t pool indexes */
    List permitted;    /* uint16_t pool indexes; offset 0 unless sealed */
    uint16_t major_version, minor_version;
    uint16_t access;
    uint16_t modifiers; /* as Class.getModifiers reports them */
    uint16_t this_index, super_index, nest_host;
    uint16_t is_record;
} ClassTable;

typedef enum {
    CLASS_INSTANCE,
    CLASS_MIRROR,
    CLASS_SOFT_REFERENCE,
    CLASS_WEAK_REFERENCE,
    CLASS_FINAL_REFERENCE,
    CLASS_PHANTOM_REFERENCE,
    CLASS_OBJECT_ARRAY,
    CLASS_PRIMITIVE_ARRAY,
    CLASS_PRIMITIVE,
} ClassKind;

/* Number `index` among the supertypes of direct supertype number `parent` (superclass first). */
typedef struct {
    uint16_t parent, index;
} SupertypePath;

typedef struct {
    uint32_t slot;
    uint16_t supertype, method;
    uint16_t conflict; /* several default methods are maximally specific (JVMS 5.4.6) */
} VtableEntry;

typedef struct {
    uint32_t supertype;
    List slots; /* uint32_t: the vtable slot for each of the interface's methods */
} ItableInfo;

enum { NO_SLOT = 0xFFFFFFF };

/* What depends on the supertypes too. */
typedef struct {
    Answer answer;
    uint32_t instance_size, mirror_size;
    uint32_t static_reference_count; /* they come first among the statics */
    uint32_t vtable_length;
    uint32_t kind; /* ClassKind */
    uint32_t has_finalizer;
    uint32_t has_default_methods;
    List field_offsets;     /* uint32_t, in the instance or in the mirror */
    List reference_offsets; /* uint32_t, of the instance fields that are traced, inherited too */
    List supertypes;        /* SupertypePath; the class itself is number 0 and is left out */
    List method_slots;      /* uint32_t: each method's vtable slot, or NO_SLOT */
    List vtable_changes;    /* VtableEntry, against the superclass's vtable */
    List itables;           /* ItableInfo */
} LayoutTable;

/* Class `source` must be assignable to class `target`, or linking fails with `message`. */
typedef struct {
    Text source, target, message;
} TypeConstraint;

typedef struct {
    Answer answer;
    List constraints; /* TypeConstraint */
} VerificationTable;

/* A generated class file, or a message. */
typedef struct {
    Answer answer;
    List bytes;
} BytesTable;

typedef struct {
    uint16_t bci, line;
} LineInfo;

typedef struct {
    uint16_t name, access;
} ParameterInfo;

typedef struct {
    uint16_t inner, outer, name, access;
} InnerClassInfo;

/* The attributes of a class, field, method or record component. Absent lists have offset 0. */
typedef struct {
    Text name, descriptor; /* of a record component */
    Text signature;
    List annotations, type_annotations, parameter_annotations, annotation_default; /* bytes */
    List exceptions; /* uint16_t pool indexes */
    List parameters; /* ParameterInfo */
    List lines;      /* LineInfo, by bci */
} Details;

/* What only reflection and stack traces need. */
typedef struct {
    Answer answer;
    Details details;
    List fields, methods, record_components; /* Details */
    List inner_classes;                      /* InnerClassInfo */
    Text source_file;
    uint16_t enclosing_class, enclosing_method; /* pool indexes, or 0 */
} DetailsTable;

typedef enum { TIER_INTERPRETER, TIER_BASELINE, TIER_OPTIMIZED } Tier;

/* Where code is entered: ENTRY_NORMAL, or a bci, plus ENTRY_AFTER_CALL if its call has returned.
 * Blocks that the front end adds have numbers past the last bci. Baseline code for
 * ENTRY_RESUME is told on each call where to start. */
enum { ENTRY_AFTER_CALL = 0x1000000, ENTRY_NORMAL = 0x2000000, ENTRY_RESUME };

/* Compiled code names nothing by address. It comes with a list of steps, each of which yields a
 * value from the values of earlier steps `a` and `b` and a number, or checks a fact that the code
 * relies on. A step fails if its fact does not hold yet, or if one that it uses has failed. */
typedef enum {
    STEP_CODE,      /* the code's own address */
    STEP_RUNTIME,   /* the runtime function of that number */
    STEP_OWN_CLASS, /* the class of the compiled method */
    STEP_CLASS,     /* definition number `number` of the class with key number `a` */
    STEP_NUMBER,    /* `b` and `number` as two halves */
    /* From here on `a` is a step. */
    STEP_METHOD,    /* method `number` of class a */
    STEP_FIELD,     /* field `number` of class a */
    STEP_ENTRY,     /* what pool entry `number` of class a resolves to */
    STEP_DATA,      /* the data of method a, `number` words long, for `b` blocks */
    STEP_SITE,      /* what site `number` at word `b` of method a is linked to */
    STEP_DATA_WORD, /* word `number` of method a's data, which must be set */
    STEP_MIRROR,    /* the mirror of class a */
    STEP_READ,      /* the `b` bytes at offset `number` in object a */
    STEP_CLASS_OF,  /* the class of object a */
    STEP_CHECK_INITIALIZED,
    STEP_READY, /* READY if a has not failed, else NOT_READY */
    /* From here on `b` is a step too. */
    STEP_VIRTUAL, /* the method that class a selects for method b */
    STEP_CHECK_BOTH,
    STEP_CHECK_EQUAL,
    STEP_CHECK_UNEQUAL,
    STEP_CHECK_SUBTYPE, /* "a is a subtype of b" equals `number`, or one of them is not loaded */
} StepKind;

enum { READY = 1, NOT_READY = 2 };

typedef struct {
    uint16_t kind;
    uint16_t is_required; /* the code cannot be installed if it fails */
    uint32_t a, b, number;
} LinkStep;

typedef enum { RELOCATE_ABSOLUTE_32, RELOCATE_ABSOLUTE_64, RELOCATE_RELATIVE_32 } RelocationKind;

typedef struct {
    uint32_t offset;
    uint32_t kind : 4;
    uint32_t value : 28; /* a step's number */
    int32_t addend;
} Relocation;

/* A position in a method that may be inlined. `caller` is one more than a position's number. */
typedef struct {
    uint32_t method; /* a step's number */
    uint32_t bci, caller;
} Position;

typedef struct {
    uint32_t return_offset, position;
} CallSite;

/* A value of a frame state: the trap's argument of that number, or one of its virtual objects. */
enum { STATE_VIRTUAL = 0x40000000 };

typedef struct {
    uint32_t offset, size, is_reference, value;
} VirtualField;

typedef struct {
    uint32_t type;   /* a step's number */
    uint32_t length; /* of an array */
    uint32_t locks;  /* how often its monitor is held */
    List fields;     /* VirtualField */
} VirtualObject;

typedef struct {
    uint32_t slot, value;
} StateValue;

typedef struct {
    uint32_t method; /* a step's number */
    uint32_t entry, slot_count;
    uint32_t result_slot; /* where the result of the call in progress goes */
    List values;          /* StateValue */
} FrameState;

typedef enum {
    TRAP_NOT_READY,
    TRAP_UNREACHED,
    TRAP_UNLINKED,
    TRAP_EXCEPTION,
    TRAP_RECEIVER,
    TRAP_INTRINSIC,
    TRAP_BOLD_PREDICATE, /* of a loop, for a check that not every iteration makes */
    TRAP_PREDICATE,
    TRAP_REORDERED, /* in a loop whose work is done in another order */
    TRAP_OUT_OF_MEMORY,
} TrapReason;

/* Several checks share a trap. Each leaves in the thread a Position's number shifted above its
 * TrapReason. */
enum { TRAP_REASON_BITS = 4 };

typedef struct {
    uint32_t argument_count;
    List objects; /* VirtualObject */
    List frames;  /* FrameState, innermost first */
} TrapInfo;

typedef struct {
    Answer answer;
    uint32_t tier, entry;
    List keys;         /* Key */
    List steps;        /* LinkStep */
    List machine_code; /* bytes; execution starts at the first */
    List relocations;  /* Relocation */
    List positions;    /* Position */
    List call_sites;   /* CallSite, by offset */
    List traps;        /* TrapInfo */
    List recipe;       /* bytes, from which the tools repeat the compilation */
} CodeTable;

/* For --jit-replace. A CodeTable follows. */
typedef struct {
    Key holder;
    uint64_t index;
} ReplacedMethod;

/* The cache is two files. "data-GENERATION" only grows, and each entry in it is a checksum followed
 * by a table. "index" is this header and a hash table of slots, and is replaced as a whole. */
typedef struct {
    uint64_t generation;
    uint32_t count, capacity; /* a power of two */
} CacheIndex;

typedef struct {
    uint64_t tag;      /* the key's low half; 0 in an empty slot */
    uint32_t position; /* in units of eight bytes */
    uint32_t size;
} CacheSlot;

/* A program's image is a CacheIndex with its slots, then tables, then baseline code. */
typedef struct {
    uint64_t size, index_size, tables_end;
    uint64_t inode, changed_at; /* ctime in nanoseconds, which no one can set */
    uint64_t checksum;          /* for a file that has been copied */
} ImageSeal;

typedef enum { PROGRAM_SEAL, PROGRAM_USES } ProgramEntry;

typedef struct {
    Key key;
    uint64_t is_table;
} CacheUse;
