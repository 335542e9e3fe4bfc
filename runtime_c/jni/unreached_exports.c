/* The JVM_* functions that the JDK's libraries import but do not get to call.
 *
 * The libraries bind every symbol when they load, so each must exist. Most serve natives that the
 * VM binds itself (natives/natives.h); the others serve the JDK's old verifier and agents. The set
 * changes between JDK updates, so the list also has those known from later releases.
 */
#include "jni.h"

intptr_t throw_unsupported(const char *function) {
    if (!self) fatal("%s is not supported", function);
    IN_JAVA;
    throw_new("java/lang/UnsupportedOperationException", "%s is not supported", function);
    return 0;
}

/* clang-format off */
#define UNREACHED(X)                                                                               \
    X(AddModuleExports) X(AddModuleExportsToAll) X(AddModuleExportsToAllUnnamed) X(AddReadsModule) \
    X(AreNestMates) X(ArrayCopy) X(AssertionStatusDirectives) X(BeforeHalt) X(CallStackWalk)       \
    X(Clone) X(ConstantPoolGetClassAt) X(ConstantPoolGetClassAtIfLoaded)                           \
    X(ConstantPoolGetClassRefIndexAt) X(ConstantPoolGetDoubleAt) X(ConstantPoolGetFieldAt)         \
    X(ConstantPoolGetFieldAtIfLoaded) X(ConstantPoolGetFloatAt) X(ConstantPoolGetIntAt)            \
    X(ConstantPoolGetLongAt) X(ConstantPoolGetMemberRefInfoAt) X(ConstantPoolGetMethodAt)          \
    X(ConstantPoolGetMethodAtIfLoaded) X(ConstantPoolGetNameAndTypeRefIndexAt)                     \
    X(ConstantPoolGetNameAndTypeRefInfoAt) X(ConstantPoolGetSize) X(ConstantPoolGetStringAt)       \
    X(ConstantPoolGetTagAt) X(ConstantPoolGetUTF8At) X(CreateThreadSnapshot)                       \
    X(CurrentCarrierThread) X(CurrentThread) X(DefineArchivedModules) X(DefineClass)               \
    X(DefineClassWithSource) X(DefineModule) X(DesiredAssertionStatus) X(DumpClassListToFile)      \
    X(DumpDynamicArchive) X(DumpThreads) X(EnsureMaterializedForStackWalk_func)                    \
    X(ExpandStackFrameInfo) X(FillInStackTrace) X(FindClassFromBootLoader) X(FindClassFromCaller)  \
    X(FindClassFromClass) X(FindLoadedClass) X(FindPrimitiveClass) X(FindScopedValueBindings)      \
    X(FindSignal) X(FreeMemory) X(GC) X(GetAllThreads) X(GetAndClearReferencePendingList)          \
    X(GetArrayElement) X(GetArrayLength) X(GetCDSConfigStatus) X(GetCPClassNameUTF)                \
    X(GetCPFieldClassNameUTF) X(GetCPFieldModifiers) X(GetCPFieldNameUTF)                          \
    X(GetCPFieldSignatureUTF) X(GetCPMethodClassNameUTF) X(GetCPMethodModifiers)                   \
    X(GetCPMethodNameUTF) X(GetCPMethodSignatureUTF) X(GetCallerClass) X(GetClassAccessFlags)      \
    X(GetClassAnnotations) X(GetClassCPEntriesCount) X(GetClassCPTypes) X(GetClassConstantPool)    \
    X(GetClassDeclaredConstructors) X(GetClassDeclaredFields) X(GetClassDeclaredMethods)           \
    X(GetClassFieldsCount) X(GetClassFileVersion) X(GetClassInterfaces) X(GetClassMethodsCount)    \
    X(GetClassNameUTF) X(GetClassSignature) X(GetClassTypeAnnotations) X(GetDeclaredClasses)       \
    X(GetDeclaringClass) X(GetEnclosingMethodInfo) X(GetExtendedNPEMessage) X(GetFieldIxModifiers) \
    X(GetFieldTypeAnnotations) X(GetMethodIxArgsSize) X(GetMethodIxByteCode)                       \
    X(GetMethodIxByteCodeLength) X(GetMethodIxExceptionIndexes) X(GetMethodIxExceptionTableEntry)  \
    X(GetMethodIxExceptionTableLength) X(GetMethodIxExceptionsCount) X(GetMethodIxLocalsCount)     \
    X(GetMethodIxMaxStack) X(GetMethodIxModifiers) X(GetMethodIxNameUTF)                           \
    X(GetMethodIxSignatureUTF) X(GetMethodParameters) X(GetMethodTypeAnnotations)                  \
    X(GetNanoTimeAdjustment) X(GetNestHost) X(GetNestMembers) X(GetNextThreadIdOffset)             \
    X(GetPermittedSubclasses) X(GetPrimitiveArrayElement) X(GetProperties)                         \
    X(GetRandomSeedForDumping) X(GetRecordComponents) X(GetSimpleBinaryName) X(GetStackTrace)      \
    X(GetSystemPackage) X(GetSystemPackages) X(Halt) X(HasReferencePendingList) X(HoldsLock)       \
    X(IHashCode) X(InitAgentProperties) X(InitClassName) X(InitStackTraceElement)                  \
    X(InitStackTraceElementArray) X(InitializeFromArchive) X(InternString) X(Interrupt)            \
    X(InvokeMethod) X(IsConstructorIx) X(IsContinuationsSupported) X(IsFinalizationEnabled)        \
    X(IsForeignLinkerSupported) X(IsHiddenClass) X(IsInterface) X(IsPreviewEnabled) X(IsRecord)    \
    X(IsSameClassPackage) X(IsVMGeneratedMethodIx) X(LatestUserDefinedLoader)                      \
    X(LogLambdaFormInvoker) X(LookupDefineClass) X(LookupLambdaProxyClassFromArchive) X(MaxMemory) \
    X(MonitorNotify) X(MonitorNotifyAll) X(MonitorWait) X(MoreStackWalk)                           \
    X(NeedsClassInitBarrierForCDS) X(NewArray) X(NewInstanceFromConstructor) X(NewMultiArray)      \
    X(PhantomReferenceRefersTo) X(PrintWarningAtDynamicAgentLoad) X(RaiseSignal) X(ReferenceClear) \
    X(ReferenceGet) X(ReferenceRefersTo) X(RegisterContinuationMethods)                            \
    X(RegisterLambdaProxyClassForArchiving) X(RegisterSignal) X(ReleaseUTF)                        \
    X(ReportFinalizationComplete) X(ScopedValueCache) X(SetArrayElement)                           \
    X(SetBootLoaderUnnamedModule) X(SetCurrentThread) X(SetNativeThreadName)                       \
    X(SetPrimitiveArrayElement) X(SetScopedValueCache) X(SetStackWalkContinuation)                 \
    X(SetThreadPriority) X(SleepNanos) X(StartThread) X(TakeVirtualThreadListToUnblock)            \
    X(TotalMemory) X(VirtualThreadDisableSuspend) X(VirtualThreadEnd)                              \
    X(VirtualThreadEndFirstTransition) X(VirtualThreadEndTransition) X(VirtualThreadMount)         \
    X(VirtualThreadPinnedEvent) X(VirtualThreadStart) X(VirtualThreadStartFinalTransition)         \
    X(VirtualThreadStartTransition) X(VirtualThreadUnmount) X(WaitForReferencePendingList)         \
    X(Yield)
/* clang-format on */

#define DEFINE(name)                                                                               \
    EXPORTED intptr_t JVM_##name(void) { return throw_unsupported("JVM_" #name); }
UNREACHED(DEFINE)
