// The part of interrupt.hpp that vector code may use.
#pragma once

namespace visemic {

// Throws if the kernel's caller wants it to stop.
void check_interrupt();

}  // namespace visemic
