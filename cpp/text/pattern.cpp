#include "text/pattern.hpp"

#include <algorithm>

namespace visemic {

// The pieces between stars have fixed lengths, so the earliest place for each is never wrong.
bool matches(std::string_view pattern, std::string_view name, std::string* captured) {
  const auto fits = [=](char found, char wanted) {
    return wanted == found || wanted == '?' || (captured && wanted == '%');
  };
  for (bool is_first = true;; is_first = false) {
    const auto piece = pattern.substr(0, pattern.find('*'));
    const bool is_last = piece.size() == pattern.size();
    if (piece.size() > name.size()) return false;
    const size_t slack = name.size() - piece.size(), latest = is_first ? 0 : slack;
    size_t at = is_last ? slack : 0;
    if (!is_first && !is_last && !captured && piece.find('?') == piece.npos) at = name.find(piece);
    while (at <= latest && !std::ranges::equal(name.substr(at, piece.size()), piece, fits)) ++at;
    if (at > latest) return false;
    for (size_t i = 0; captured && i < piece.size(); ++i) {
      if (piece[i] == '%') *captured += name[at + i];
    }
    if (is_last) return true;
    name.remove_prefix(at + piece.size());
    pattern.remove_prefix(piece.size() + 1);
  }
}

}  // namespace visemic
