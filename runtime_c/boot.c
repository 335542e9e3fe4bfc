/* Boots the JDK, runs the program's main method, and ends the process. */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "heap.h"
#include "jit/jit.h"

#define SYSTEM "java/lang/System"
#define LAUNCHER "sun/launcher/LauncherHelper"

enum { MAIN_STACK_SIZE = 8 << 20 };

/* Python is never finalised: daemon threads may still be in it. */
void vm_exit(int status) {
    hand_over_to_worker();
    if (options.snapshot_file) write_snapshot();
    if (report_unused_replacements() && !status) status = 1;
    event_exit(status);
    exit(status);
}

static void check_boot(void) {
    Ref exception = take_exception();
    if (!exception) return;
    end_boot_progress();
    puts("Error occurred during initialization of VM");
    for (Ref last = 0; exception && exception != last;
         last = exception, exception = FIELD(Ref, exception, "java/lang/Throwable", "cause")) {
        char *message = string_text(FIELD(Ref, exception, "java/lang/Throwable", "detailMessage"));
        printf("%s%s: %s\n", last ? "Caused by: " : "", external_name(class_of(exception)),
               message ? message : "");
        print_backtrace(stdout, exception);
    }
    vm_exit(1);
}

static void initialize(const char *name) {
    initialize_class(require_class(name));
    check_boot();
}

static Value run_step(const char *class_name, const char *name, const char *descriptor,
                      const Value *arguments) {
    Value result = call_static(require_method(class_name, name, descriptor), arguments);
    check_boot();
    return result;
}

static void describe_machine(void) {
#define CONSTANTS "jdk/internal/misc/UnsafeConstants"
    initialize(CONSTANTS);
    STATIC_FIELD(int32_t, CONSTANTS, "ADDRESS_SIZE0") = sizeof(void *);
    STATIC_FIELD(int32_t, CONSTANTS, "PAGE_SIZE") = getpagesize();
    STATIC_FIELD(uint8_t, CONSTANTS, "UNALIGNED_ACCESS") = true;
}

void boot_jdk(void) {
    journal->java_home = arena_text(options.java_home, strlen(options.java_home));
    open_module_image();
    cache_start();
    load_first_classes();
    prepare_strings();
    enable_collection();
    initialize("java/lang/String");
    initialize(SYSTEM);
    initialize("java/lang/Class");
    describe_machine();
    create_thread_groups();
    create_thread_object("main", 0, false);
    check_boot();
    prepare_exceptions();
    initialize("java/lang/Module");
    initialize("java/lang/reflect/Method");
    initialize("java/lang/ref/Finalizer");
    run_step(SYSTEM, "initPhase1", NULL, NULL);
    start_signal_thread();
    initialize("java/lang/invoke/MethodHandle");
    initialize("java/lang/invoke/MemberName");
    initialize("java/lang/invoke/MethodHandleNatives");
    if (run_step(SYSTEM, "initPhase2", NULL, ARGUMENTS(int_value(false), int_value(false))).i)
        vm_exit(1);
    run_step(SYSTEM, "initPhase3", NULL, NULL);
    end_boot_progress();
}

static Ref platform_string(const char *text) {
    Ref bytes = new_byte_array(text, strlen(text));
    return run_step(LAUNCHER, "makePlatformString", NULL,
                    ARGUMENTS(int_value(true), ref_value(bytes)))
        .ref;
}

static Ref program_arguments(void) {
    int32_t count = 0;
    while (options.arguments[count]) count++;
    Ref array = new_array_of(BOOT_CLASS("java/lang/String"), count);
    check_boot();
    for (int32_t i = 0; i < count; i++)
        set_element(array, i, platform_string(options.arguments[i]));
    return array;
}

static void run_main(void) {
    Value arguments[] = {int_value(true), int_value(options.launch_mode),
                         ref_value(platform_string(options.main))};
    Ref mirror = call_static(BOOT_METHOD(LAUNCHER, "checkAndLoadMain", NULL), arguments).ref;
    if (has_exception()) return;
    Class *type = class_of_mirror(mirror);
    bool takes_nothing = STATIC_FIELD(uint8_t, LAUNCHER, "noArgMain");
    Method *main = lookup_method(type, "main", takes_nothing ? "()V" : "([Ljava/lang/String;)V");
    Value strings = ref_value(program_arguments());
    if (!initialize_class(type)) return;
    if (HAS_ACCESS(main, ACC_STATIC)) {
        call_method(main, &strings);
    } else {
        Ref instance = construct(declared_method(type, "<init>", "()V"), NULL);
        if (instance) call_virtual(main, ARGUMENTS(ref_value(instance), strings));
    }
}

static void print_requested_information(void) {
    if (options.show_settings)
        run_step(LAUNCHER, "showSettings", NULL,
                 ARGUMENTS(int_value(true), ref_value(new_string(options.show_settings)),
                           long_value(options.initial_heap), long_value(options.max_heap),
                           long_value(options.stack_size)));
    if (options.list_modules) {
        run_step(LAUNCHER, "listModules", NULL, NULL);
        vm_exit(0);
    }
    if (options.show_version)
        run_step("java/lang/VersionProps", "print", "(Z)V",
                 ARGUMENTS(int_value(options.show_version == VERSION_TO_STDERR)));
}

void shut_down(int status) {
    if (create_thread_object("DestroyJavaVM", 0, false))
        call_static(BOOT_METHOD("java/lang/Shutdown", "shutdown", NULL), NULL);
    vm_exit(status);
}

static void run_main_thread(void) {
    attach_thread();
    boot_jdk();
    print_requested_information();
    if (options.launch_mode != LAUNCH_VERSION_ONLY) run_main();
    int status = has_exception();
    detach_thread();
    wait_for_other_threads();
    attach_thread();
    shut_down(status);
}

/* Otherwise a file of the VM's, such as the arena, would take a closed stream's number and get what
 * the program prints. Writing fails, as it does under `java`. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

void vm_create(const Options *given) {
    occupy_closed_streams();
    options = *given;
    statistics.start_millis = epoch_millis();
    statistics.start_nanos = monotonic_nanos();
    install_signal_handlers();
    arena_create();
    prepare_files();
    journal->is_synchronous = options.execution_mode == MODE_COMPILE;
    journal->is_awaited = journal->is_synchronous || options.awaits_code;
    heap_create();
    monitors_create();
    code_space_create();
    read_replacements();
    start_events();
}

void vm_run(const Options *given) {
    vm_create(given);
    run_on_new_stack(run_main_thread, options.stack_size ? 0 : MAIN_STACK_SIZE / 4);
    for (;;) pause();
}
