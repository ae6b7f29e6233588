/* A mock interpreter runs sine.tflite's three layers, and another model one that calls a subgraph; then two
 * modules of TVM's run. */
#include <tracewire/tflm.h>

#include "board.h"

namespace
{

struct Interpreter {
    tflite::MicroProfilerInterface *profiler;
    bool calls_subgraph;

    void layer(const char *tag, uint32_t microseconds) const
    {
        uint32_t handle = profiler->BeginEvent(tag);
        board_work_us(microseconds);
        profiler->EndEvent(handle);
    }

    int Invoke() const
    {
        if (calls_subgraph) {
            uint32_t handle = profiler->BeginEvent("IF");
            layer("ADD", 100);
            layer("MUL", 100);
            profiler->EndEvent(handle);
            layer("TANH", 100);
            return 7;
        }
        for (uint32_t i = 1; i <= 3; i++) {
            layer("FULLY_CONNECTED", 1000 * i);
        }
        return 0;
    }

    size_t arena_used_bytes() const
    {
        return calls_subgraph ? 640 : 1520;
    }
};

void run_tvm(const char *module, const char *function)
{
    tw_tvm_inference_begin(module);
    tw_tvm_layer_begin(4, function);
    board_work_us(500);
    tw_model_end();
    tw_model_end();
}

} // namespace

extern "C" int main()
{
    tw_setup setup = {};
    setup.clock_hz = BOARD_CLOCK_HZ;
    setup.write = tw_uart_write;
    setup.context = &board_uart;
    tw_init(&setup);

    tracewire::TflmProfiler of_sine(reinterpret_cast<const void *>(0x5000));
    tracewire::TflmProfiler of_other(reinterpret_cast<const void *>(0x6000));
    Interpreter sine = {&of_sine, false}, other = {&of_other, true};
    sine.layer("outside an inference", 10);
    for (int i = 0; i < 2; i++) {
        TW_SCOPE("frame");
        of_sine.Invoke(sine);
    }
    board_print("status", static_cast<uint32_t>(of_other.Invoke(other)));
    run_tvm("tvmgen_default_fused", "tvmgen_default_fused_nn_dense_add_1");
    run_tvm("tvmgen_wand_fused", "tvmgen_wand_fused_nn_softmax");
    while (tw_flush()) {
    }
    return 0;
}
