/* A profiler for TFLite Micro, in C++. The library must be built without TF_LITE_STRIP_ERROR_STRINGS, which
 * also strips its calls of the profiler.
 *
 *     tracewire::TflmProfiler profiler(model);
 *     tflite::MicroInterpreter interpreter(model, resolver, arena, sizeof arena, nullptr, &profiler);
 *     profiler.Invoke(interpreter); */
#ifndef TRACEWIRE_TFLM_H
#define TRACEWIRE_TFLM_H

#include <tensorflow/lite/micro/micro_profiler_interface.h>

#include "models.h"

namespace tracewire
{

class TflmProfiler : public tflite::MicroProfilerInterface
{
  public:
    explicit TflmProfiler(const void *model) : model_(model)
    {
    }

    /* In place of interpreter.Invoke(). */
    template <typename Interpreter> auto Invoke(Interpreter &interpreter) -> decltype(interpreter.Invoke())
    {
        tw_tflm_arena(model_, interpreter.arena_used_bytes(), 0);
        tw_tflm_inference_begin(model_);
        is_inferring_ = true;
        next_[0] = 0;
        auto status = interpreter.Invoke();
        is_inferring_ = false;
        tw_model_end();
        return status;
    }

    /* The interface gives only a name. Operators run in order, so they are counted; and a subgraph that one
     * calls is numbered by its depth. Outside Invoke() there is nothing to count from. */
    uint32_t BeginEvent(const char *tag) override
    {
        if (!is_inferring_ || depth_ == kMaxDepth) {
            return 0;
        }
        tw_tflm_layer_begin(model_, depth_, next_[depth_], tag);
        next_[depth_++]++;
        next_[depth_] = 0;
        return 1;
    }

    void EndEvent(uint32_t has_begun) override
    {
        if (has_begun != 0) {
            depth_--;
            tw_model_end();
        }
    }

  private:
    static constexpr uint16_t kMaxDepth = 7;

    const void *model_;
    uint16_t next_[kMaxDepth + 1] = {};
    uint16_t depth_ = 0;
    bool is_inferring_ = false;
};

} // namespace tracewire

#endif
