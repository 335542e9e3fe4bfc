/* What Python may call, and how C calls it. cffi reads this header too. */
#pragma once
#include "records.h"

typedef enum { LAUNCH_VERSION_ONLY, LAUNCH_CLASS, LAUNCH_JAR, LAUNCH_MODULE } LaunchMode;
typedef enum { MODE_MIXED, MODE_INTERPRET, MODE_COMPILE } ExecutionMode;
typedef enum { VERSION_NONE, VERSION_TO_STDERR, VERSION_TO_STDOUT } VersionOutput;

/* Lists of strings end with a null pointer. Sizes of 0 ask for the default. */
typedef struct {
    const char *java_home;
    const char *main;          /* a class, a jar, or module[/class] */
    const char **arguments;    /* of the program */
    const char **vm_arguments; /* as the management bean reports them */
    const char **properties;   /* name, value, name, value */
    const char **assertions;   /* '+' or '-', then a class, a package and "...", or nothing */
    const char **boot_append;  /* -Xbootclasspath/a: */
    const char **worker;       /* the command that starts the compile worker */
    const char **replacements; /* for each: a class's name, a label, a ReplacedMethod in hex */
    const char *snapshot_file; /* or null */
    const char *cache_folder;  /* null with --no-cache */
    const char *show_settings; /* the -XshowSettings option, or null */
    const char *event_log;     /* the file for JSON events, or null */
    uint64_t max_heap, initial_heap, stack_size;
    uint32_t processors;
    uint32_t launch_mode;    /* LaunchMode */
    uint32_t execution_mode; /* ExecutionMode */
    uint32_t top_tier;       /* Tier */
    uint32_t show_version;   /* VersionOutput */
    uint32_t gc_stress;      /* collect at every Nth allocation */
    uint32_t awaits_code;    /* -Xbatch: a thread that asks for code waits for the answer */
    uint32_t system_assertions, enable_preview, skip_verification, list_modules;
    uint32_t verbose_class, verbose_gc, stats, log_compilation, perf_map, profile;
    uint32_t reduce_signals, disable_explicit_gc, exit_on_out_of_memory, plain_null_messages;
} Options;

/* Boots the JDK and runs the program on a new thread. It ends the process and does not return. */
void vm_run(const Options *options);
/* For the Python API: serves each socket that arrives over `control`, until that is closed. */
void vm_serve(const Options *options, int control);

typedef enum {
    ASK_CLASS,        /* bytes, length, DefineFlags: a ClassTable */
    ASK_LAYOUT,       /* a draft Class, its direct supertypes: a LayoutTable */
    ASK_VERIFICATION, /* Class: a VerificationTable */
    ASK_DETAILS,      /* Class: a DetailsTable */
    ASK_CALL_SITE,    /* Class, pool index: a BytesTable with the class that links it, or empty */
    ASK_NULL_MESSAGE, /* Method, bci: a BytesTable */
    RUN_METHOD,       /* Method, arguments, entry, frames left: its result */
    LIST_FRAMES,      /* other thread or 0, references too, most pairs: a malloc'd PythonFrames */
    GREET_THREAD,     /* does nothing, but the thread has a PyThreadState afterwards */
} RequestKind;

typedef enum { DEFINE_TRUSTED = 1, DEFINE_UNCHECKED = 2, DEFINE_PREVIEW = 4 } DefineFlag;

typedef struct {
    uint32_t kind; /* RequestKind */
    uint32_t completed;
    uint64_t arguments[4];
    uint64_t result;
} PythonRequest;

/* Method and bci of each translated frame, innermost first. A pair of zeros ends each run of frames
 * that one RUN_METHOD started. The list ends with (0, 1), perhaps in the middle of a run.
 * The live references follow it. */
typedef struct {
    uint32_t frame_words, reference_count;
    uint32_t words[];
} PythonFrames;

/* Appends another thread's innermost translated or `run_method` frame to the list with that id. */
void append_stopped_frame(uint64_t thread, uint64_t list);

void *arena_allocate(size_t size);
void *malloc(size_t size);

/* Maps the arena of a running VM, for the compile worker. */
void arena_attach(int file);

/* For the tools, to compile a method without running it. 0 is a failure. */
void preview_boot(const Options *options);
uint32_t preview_class(const char *name, const char **error);
uint32_t preview_site(uint32_t user, uint32_t site); /* what it would be linked to */
void preview_initialize(uint32_t type);
void preview_exit(void);

/* For the tools, which boot no VM: libjimage asks for libzip if the image is compressed. */
void set_java_home(const char *folder);

/* Opens the journal's module image. False if it has changed since. */
uint32_t open_module_image(void);
void read_class_file(const Class *type, char *buffer);

/* Opens the cache's current files, in place of any earlier ones. */
uint32_t cache_open(const char *folder); /* false if it is missing, damaged or not to be trusted */
uint32_t cache_size_of(Key key);         /* 0 if there is no such entry */
uint32_t cache_read(Key key, void *buffer, uint32_t size); /* false if it is damaged */
uint64_t cache_checksum(Key key, const void *bytes, size_t size);
/* The tag's slot in an index of `size` bytes, or an empty one, or null. */
CacheSlot *cache_slot(CacheIndex *index, size_t size, uint64_t tag);
Key code_key(const Method *method, uint32_t tier, uint32_t entry);
Key program_entry_key(uint32_t entry); /* ProgramEntry */
Key key_of_bytes(const void *bytes, size_t length, Key seed);

/* The runtime functions that compiled code may call, by number; null past the last. */
const char *runtime_function_name(uint32_t number);

/* For translated code. Records pass as addresses. A function that can fail leaves an exception
 * pending and returns 0. */
uint32_t method_data(uint32_t method, uint32_t words, uint32_t block_count);
uint32_t link_site(uint32_t word, uint32_t method, uint32_t site);
uint32_t select_method(uint32_t word, Ref receiver);
uint32_t selected_method(uint32_t type, uint32_t method); /* 0 without throwing */
uint32_t handle_target(Ref member_name, Ref receiver, uint32_t reference_kind);
uint32_t basic_target(Ref handle);
Ref new_instance(uint32_t type);
Ref new_array(uint32_t type, int32_t length);
Ref new_multi_array(uint32_t type, uint32_t dimensions, const int32_t *lengths);
uint32_t primitive_array_class(uint32_t letter);
uint32_t class_is_subtype(uint32_t type, uint32_t target);
uint32_t is_instance(Ref object, uint32_t type);
uint32_t check_cast(Ref object, uint32_t type);
uint32_t check_store(Ref array, Ref value);
uint32_t monitor_enter(Ref object);
uint32_t monitor_exit(Ref object);
uint64_t dynamic_value(Ref holder, uint32_t letter);
void throw_null_pointer(void);
void throw_division_by_zero(void);
void throw_bad_index(int32_t index, int32_t length);
void throw_stack_overflow(void);
void throw_object(Ref exception);
Ref take_exception(void);
uint32_t has_exception(void);
void full_fence(void);

/* What `interpreter_invoke` and `interpreter_resume` return after a throw, and rarely otherwise. */
enum { PERHAPS_THROWN = 0x6b3c59d1 };
int64_t interpreter_invoke(uint32_t method, uint32_t depth, const int64_t *arguments);
int64_t interpreter_resume(uint32_t method, uint32_t bci, uint32_t depth, const int64_t *values);

/* Polls, and asks for compilation when due. True if there is compiled code for that entry. */
uint32_t interpreter_tick(uint32_t method, uint32_t entry, uint32_t count);

/* Whether the method's bytecode is for the interpreter to run. */
uint32_t is_interpreted(uint32_t method);
