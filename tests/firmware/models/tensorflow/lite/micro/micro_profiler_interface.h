/* A mock of the one class of TFLite Micro's that tracewire/tflm.h needs. */
#pragma once

#include <stdint.h>

namespace tflite
{

class MicroProfilerInterface
{
  public:
    virtual uint32_t BeginEvent(const char *tag) = 0;
    virtual void EndEvent(uint32_t handle) = 0;
};

} // namespace tflite
