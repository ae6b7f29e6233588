#include "decode/tracy/items.h"

const uint32_t tw_tracy_protocols[TW_TRACY_PROTOCOL_COUNT] = {82, 83, 76, 74, 69, 66, 64};

struct row {
    uint8_t op, size;
    uint8_t clock, time_at;
    uint8_t step_size; /* of a time that has had three sizes since protocol 82 */
    uint8_t length_size, flags, detail;
    uint8_t since;
    struct {
        uint8_t in, by;
    } grew;
};

#define ITEM(name, bytes) .op = TW_TRACY_##name, .size = (bytes)
#define HAS(what) TW_TRACY_HAS_##what
#define TIME(name, at) .clock = TW_TRACY_##name, .time_at = (at)
#define STEP(name, at, size) TIME(name, at), .step_size = (size)

/* Protocol 82's items, which are 83's too. No protocol has reordered them, so an earlier one numbers those
 * that it has in this order. */
// clang-format off
static const struct row rows[] = {
    {ITEM(ZONE_TEXT, 1), .flags = HAS(STRING)}, /* ZoneText */
    {ITEM(ZONE_NAME, 1), .flags = HAS(STRING)}, /* ZoneName */
    {ITEM(MESSAGE, 10), TIME(ABSOLUTE, 1), .flags = HAS(STRING), .grew = {82, 1}}, /* Message */
    {ITEM(MESSAGE, 13), TIME(ABSOLUTE, 1), .flags = HAS(STRING), .grew = {82, 1}}, /* MessageColor */
    {ITEM(MESSAGE, 10), TIME(ABSOLUTE, 1), .flags = HAS(STACK) | HAS(STRING), .grew = {82, 1}}, /* MessageCallstack */
    {ITEM(MESSAGE, 13), TIME(ABSOLUTE, 1), .flags = HAS(STACK) | HAS(STRING), .grew = {82, 1}}, /* MessageColorCallstack */
    {ITEM(APP_INFO, 9), TIME(ABSOLUTE, 1), .flags = HAS(STRING)}, /* MessageAppInfo */
    {ITEM(BEGIN_DESCRIBED, 9), TIME(BY_THREAD, 1)}, /* ZoneBeginAllocSrcLoc */
    {ITEM(BEGIN_DESCRIBED, 9), TIME(BY_THREAD, 1), .flags = HAS(STACK)}, /* ZoneBeginAllocSrcLocCallstack */
    {ITEM(SERIAL_STACK, 1)}, /* CallstackSerial */
    {ITEM(THREAD_STACK, 1)}, /* Callstack */
    {ITEM(THREAD_STACK, 1)}, /* CallstackAlloc */
    {ITEM(SAMPLE, 13), STEP(BY_KERNEL, 5, 8)}, /* CallstackSample */
    {ITEM(SAMPLE, 9), STEP(BY_KERNEL, 5, 4), .since = 82}, /* CallstackSample32 */
    {ITEM(SAMPLE, 7), STEP(BY_KERNEL, 5, 2), .since = 82}, /* CallstackSample16 */
    {ITEM(UNSHOWN, 13), STEP(BY_KERNEL, 5, 8), .detail = TW_TRACY_WAIT_STACKS}, /* CallstackSampleContextSwitch */
    {ITEM(UNSHOWN, 9), STEP(BY_KERNEL, 5, 4), .detail = TW_TRACY_WAIT_STACKS, .since = 82}, /* CallstackSampleContextSwitch32 */
    {ITEM(UNSHOWN, 7), STEP(BY_KERNEL, 5, 2), .detail = TW_TRACY_WAIT_STACKS, .since = 82}, /* CallstackSampleContextSwitch16 */
    {ITEM(UNSHOWN, 10), .detail = TW_TRACY_FRAME_IMAGES}, /* FrameImage */
    {ITEM(BEGIN, 17), STEP(BY_THREAD, 1, 8)}, /* ZoneBegin */
    {ITEM(BEGIN, 13), STEP(BY_THREAD, 1, 4), .since = 82}, /* ZoneBegin32 */
    {ITEM(BEGIN, 11), STEP(BY_THREAD, 1, 2), .since = 82}, /* ZoneBegin16 */
    {ITEM(BEGIN, 17), STEP(BY_THREAD, 1, 8), .flags = HAS(STACK)}, /* ZoneBeginCallstack */
    {ITEM(BEGIN, 13), STEP(BY_THREAD, 1, 4), .flags = HAS(STACK), .since = 82}, /* ZoneBeginCallstack32 */
    {ITEM(BEGIN, 11), STEP(BY_THREAD, 1, 2), .flags = HAS(STACK), .since = 82}, /* ZoneBeginCallstack16 */
    {ITEM(END, 9), STEP(BY_THREAD, 1, 8)}, /* ZoneEnd */
    {ITEM(END, 5), STEP(BY_THREAD, 1, 4), .since = 82}, /* ZoneEnd32 */
    {ITEM(END, 3), STEP(BY_THREAD, 1, 2), .since = 82}, /* ZoneEnd16 */
    {ITEM(LOCK_WAIT, 17), TIME(SERIAL, 9)}, /* LockWait */
    {ITEM(LOCK_OBTAIN, 17), TIME(SERIAL, 9)}, /* LockObtain */
    {ITEM(LOCK_RELEASE, 13), TIME(SERIAL, 5)}, /* LockRelease */
    {ITEM(LOCK_WAIT, 17), TIME(SERIAL, 9), .flags = TW_TRACY_IS_SHARED}, /* LockSharedWait */
    {ITEM(LOCK_OBTAIN, 17), TIME(SERIAL, 9), .flags = TW_TRACY_IS_SHARED}, /* LockSharedObtain */
    {ITEM(LOCK_RELEASE, 17), TIME(SERIAL, 5), .flags = TW_TRACY_IS_SHARED}, /* LockSharedRelease */
    {ITEM(LOCK_NAME, 5), .flags = HAS(STRING)}, /* LockName */
    {ITEM(ALLOCATE, 27), TIME(SERIAL, 1)}, /* MemAlloc */
    {ITEM(ALLOCATE, 27), TIME(SERIAL, 1), .flags = HAS(POOL)}, /* MemAllocNamed */
    {ITEM(FREE, 21), TIME(SERIAL, 1)}, /* MemFree */
    {ITEM(FREE, 21), TIME(SERIAL, 1), .flags = HAS(POOL)}, /* MemFreeNamed */
    {ITEM(ALLOCATE, 27), TIME(SERIAL, 1), .flags = HAS(STACK)}, /* MemAllocCallstack */
    {ITEM(ALLOCATE, 27), TIME(SERIAL, 1), .flags = HAS(STACK) | HAS(POOL)}, /* MemAllocCallstackNamed */
    {ITEM(FREE, 21), TIME(SERIAL, 1), .flags = HAS(STACK)}, /* MemFreeCallstack */
    {ITEM(FREE, 21), TIME(SERIAL, 1), .flags = HAS(STACK) | HAS(POOL)}, /* MemFreeCallstackNamed */
    {ITEM(DISCARD, 21), TIME(SERIAL, 1), .since = 74}, /* MemDiscard */
    {ITEM(DISCARD, 21), TIME(SERIAL, 1), .since = 74}, /* MemDiscardCallstack */
    {ITEM(UNSHOWN_AT, 24), TIME(BY_THREAD, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBegin */
    {ITEM(UNSHOWN_AT, 24), TIME(BY_THREAD, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginCallstack */
    {ITEM(UNSHOWN, 16), TIME(BY_THREAD, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginAllocSrcLoc */
    {ITEM(UNSHOWN, 16), TIME(BY_THREAD, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginAllocSrcLocCallstack */
    {ITEM(NOTHING, 16), TIME(BY_THREAD, 1)}, /* GpuZoneEnd */
    {ITEM(UNSHOWN_AT, 24), TIME(SERIAL, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginSerial */
    {ITEM(UNSHOWN_AT, 24), TIME(SERIAL, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginCallstackSerial */
    {ITEM(UNSHOWN, 16), TIME(SERIAL, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginAllocSrcLocSerial */
    {ITEM(UNSHOWN, 16), TIME(SERIAL, 1), .detail = TW_TRACY_GPU_ZONES}, /* GpuZoneBeginAllocSrcLocCallstackSerial */
    {ITEM(NOTHING, 16), TIME(SERIAL, 1)}, /* GpuZoneEndSerial */
    {ITEM(PLOT_INT, 25), TIME(BY_THREAD, 9)}, /* PlotDataInt */
    {ITEM(PLOT_FLOAT, 21), TIME(BY_THREAD, 9)}, /* PlotDataFloat */
    {ITEM(PLOT_DOUBLE, 25), TIME(BY_THREAD, 9)}, /* PlotDataDouble */
    {ITEM(SWITCH, 23), TIME(BY_KERNEL, 1), .grew = {74, 3}}, /* ContextSwitch */
    {ITEM(WAKEUP, 16), TIME(BY_KERNEL, 1), .grew = {74, 3}}, /* ThreadWakeup */
    {ITEM(NOTHING, 12)}, /* GpuTime */
    {ITEM(NOTHING, 2)}, /* GpuContextName */
    {ITEM(NOTHING, 10), .since = 76}, /* GpuAnnotationName */
    {ITEM(FRAME_COUNT, 10), .flags = HAS(STRING)}, /* CallstackFrameSize */
    {ITEM(NOTHING, 13)}, /* SymbolInformation */
    {ITEM(UNKNOWN, 1)}, /* ExternalNameMetadata */
    {ITEM(UNKNOWN, 1)}, /* SymbolCodeMetadata */
    {ITEM(UNKNOWN, 1)}, /* SourceCodeMetadata */
    {ITEM(FIBER_ENTER, 25), TIME(BY_THREAD, 1), .grew = {69, 4}}, /* FiberEnter */
    {ITEM(FIBER_LEAVE, 13), TIME(BY_THREAD, 1)}, /* FiberLeave */
    {ITEM(SECTION_ENTER, 15), TIME(BY_THREAD, 1), .flags = HAS(STRING), .since = 82}, /* SectionEnter */
    {ITEM(SECTION_LEAVE, 13), TIME(BY_THREAD, 1), .since = 82}, /* SectionLeave */
    {ITEM(NOTHING, 3), .since = 82}, /* SectionSetup */
    {ITEM(TERMINATE, 1)}, /* Terminate */
    {ITEM(NOTHING, 1)}, /* KeepAlive */
    {ITEM(THREAD, 5)}, /* ThreadContext */
    {ITEM(NOTHING, 26)}, /* GpuCalibration */
    {ITEM(NOTHING, 18), .since = 66}, /* GpuTimeSync */
    {ITEM(NOTHING, 1)}, /* Crash */
    {ITEM(CRASH, 17), TIME(ABSOLUTE, 1)}, /* CrashReport */
    {ITEM(ZONE_ID, 5)}, /* ZoneValidation */
    {ITEM(ZONE_COLOUR, 4)}, /* ZoneColor */
    {ITEM(ZONE_VALUE, 9)}, /* ZoneValue */
    {ITEM(FRAME, 17), TIME(ABSOLUTE, 1)}, /* FrameMarkMsg */
    {ITEM(FRAME, 17), TIME(ABSOLUTE, 1)}, /* FrameMarkMsgStart */
    {ITEM(FRAME_END, 17), TIME(ABSOLUTE, 1)}, /* FrameMarkMsgEnd */
    {ITEM(VSYNC, 13), TIME(ABSOLUTE, 1)}, /* FrameVsync */
    {ITEM(LOCATION, 32)}, /* SourceLocation */
    {ITEM(LOCK_ANNOUNCE, 22), TIME(ABSOLUTE, 5)}, /* LockAnnounce */
    {ITEM(LOCK_END, 13), TIME(ABSOLUTE, 5)}, /* LockTerminate */
    {ITEM(UNSHOWN_AT, 17), .detail = TW_TRACY_LOCK_MARKS}, /* LockMark */
    {ITEM(LITERAL, 17), TIME(ABSOLUTE, 1)}, /* MessageLiteral */
    {ITEM(LITERAL, 20), TIME(ABSOLUTE, 1)}, /* MessageLiteralColor */
    {ITEM(LITERAL, 17), TIME(ABSOLUTE, 1), .flags = HAS(STACK)}, /* MessageLiteralCallstack */
    {ITEM(LITERAL, 20), TIME(ABSOLUTE, 1), .flags = HAS(STACK)}, /* MessageLiteralColorCallstack */
    {ITEM(NOTHING, 28)}, /* GpuNewContext */
    {ITEM(STACK_FRAME, 17), .flags = HAS(STRING)}, /* CallstackFrame */
    {ITEM(CPU_USE, 13), TIME(ABSOLUTE, 1)}, /* SysTimeReport */
    {ITEM(UNSHOWN, 25), .detail = TW_TRACY_POWER_READINGS}, /* SysPowerReport */
    {ITEM(NOTHING, 17)}, /* TidToPid */
    {ITEM(UNSHOWN, 17), .detail = TW_TRACY_HARDWARE_SAMPLES}, /* HwSampleCpuCycle */
    {ITEM(UNSHOWN, 17), .detail = TW_TRACY_HARDWARE_SAMPLES}, /* HwSampleInstructionRetired */
    {ITEM(UNSHOWN, 17), .detail = TW_TRACY_HARDWARE_SAMPLES}, /* HwSampleCacheReference */
    {ITEM(UNSHOWN, 17), .detail = TW_TRACY_HARDWARE_SAMPLES}, /* HwSampleCacheMiss */
    {ITEM(UNSHOWN, 17), .detail = TW_TRACY_HARDWARE_SAMPLES}, /* HwSampleBranchRetired */
    {ITEM(UNSHOWN, 17), .detail = TW_TRACY_HARDWARE_SAMPLES}, /* HwSampleBranchMiss */
    {ITEM(NOTHING, 16)}, /* PlotConfig */
    {ITEM(UNSHOWN, 18), .detail = TW_TRACY_PARAMETERS}, /* ParamSetup */
    {ITEM(NO_ANSWER, 1)}, /* AckServerQueryNoop */
    {ITEM(NOTHING, 5)}, /* AckSourceCodeNotAvailable */
    {ITEM(NOTHING, 1)}, /* AckSymbolCodeNotAvailable */
    {ITEM(NOTHING, 17), .grew = {69, 4}}, /* CpuTopology */
    {ITEM(STRING, 1), .length_size = 2}, /* SingleStringData */
    {ITEM(SECOND_STRING, 1), .length_size = 2}, /* SecondStringData */
    {ITEM(STRING, 1), .length_size = 1, .since = 82}, /* SingleStringData8 */
    {ITEM(SECOND_STRING, 1), .length_size = 1, .since = 82}, /* SecondStringData8 */
    {ITEM(POOL, 9)}, /* MemNamePayload */
    {ITEM(NOTHING, 9), .since = 69}, /* ThreadGroupHint */
    {ITEM(NOTHING, 24), .since = 76}, /* GpuZoneAnnotation */
    {ITEM(TEXT, 9), .length_size = 2, .detail = TW_TRACY_ASK_STRING}, /* StringData */
    {ITEM(TEXT, 9), .length_size = 2, .detail = TW_TRACY_ASK_THREAD}, /* ThreadName */
    {ITEM(TEXT, 9), .length_size = 2, .detail = TW_TRACY_ASK_PLOT}, /* PlotName */
    {ITEM(DESCRIPTION, 9), .length_size = 2}, /* SourceLocationPayload */
    {ITEM(STACK, 9), .length_size = 2}, /* CallstackPayload */
    {ITEM(SCRIPT_STACK, 9), .length_size = 2}, /* CallstackAllocPayload */
    {ITEM(TEXT, 9), .length_size = 2, .detail = TW_TRACY_ASK_FRAME_SET}, /* FrameName */
    {ITEM(NOTHING, 9), .length_size = 4}, /* FrameImageData */
    {ITEM(TEXT, 9), .length_size = 2, .detail = TW_TRACY_ASK_FOREIGN}, /* ExternalName */
    {ITEM(FOREIGN_THREAD, 9), .length_size = 2}, /* ExternalThreadName */
    {ITEM(NOTHING, 9), .length_size = 4}, /* SymbolCode */
    {ITEM(NOTHING, 9), .length_size = 4}, /* SourceCode */
    {ITEM(TEXT, 9), .length_size = 2, .detail = TW_TRACY_ASK_FIBER}, /* FiberName */
};
// clang-format on

static struct tw_tracy_layout layout_of(const struct row *row, uint32_t protocol)
{
    struct tw_tracy_layout layout = {
        .time_mask = UINT64_MAX,
        .op = row->op,
        .size = protocol < row->grew.in ? row->size - row->grew.by : row->size,
        .clock = row->clock,
        .time_at = row->time_at,
        .length_size = row->length_size,
        .flags = row->flags,
        .detail = row->detail,
    };
    if (protocol < 82) {
        layout.time_at = row->step_size > 0 ? 1 : row->time_at; /* a sample's time came first */
        return layout;
    }

    /* Each longer form starts where the shorter one ends. */
    if (row->step_size == 2) {
        layout.time_mask = UINT16_MAX;
    } else if (row->step_size == 4) {
        layout.time_mask = UINT32_MAX;
        layout.time_bias = UINT64_C(1) << 16;
    } else if (row->step_size == 8) {
        layout.time_bias = (UINT64_C(1) << 32) + (UINT64_C(1) << 16);
    }
    if ((row->op == TW_TRACY_STRING || row->op == TW_TRACY_SECOND_STRING) && row->length_size == 2) {
        layout.length_bias = 256;
    }
    return layout;
}

void tw_tracy_dialect_init(struct tw_tracy_dialect *dialect, uint32_t protocol)
{
    *dialect = (struct tw_tracy_dialect){.protocol = protocol};
    size_t type = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].since <= protocol) {
            dialect->layouts[type++] = layout_of(&rows[i], protocol);
        }
    }
}
