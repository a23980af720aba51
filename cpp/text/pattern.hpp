// HTK's patterns: * is any run of bytes and ? is any one byte.
#pragma once

#include <string>
#include <string_view>

namespace visemic {

// Takes time at most proportional to the product of the two lengths. With `captured`, % is like ?
// and the bytes that it matches are appended.
bool matches(std::string_view pattern, std::string_view name, std::string* captured = nullptr);

}  // namespace visemic
