#include "simd/math.hpp"
