#include "labels/dictionary.hpp"

#include "text/parse_number.hpp"
#include "text/quoting.hpp"
#include "text/spellings.hpp"

namespace visemic::labels {
namespace {

bool has_decimal_comma(std::string_view field) {
  if (field.starts_with('0') || field.starts_with('1')) field.remove_prefix(1);
  return field.size() > 1 && field[0] == ',' && std::ranges::all_of(field.substr(1), is_digit);
}

class Reader {
 public:
  explicit Reader(const DictionaryRules& rules) : rules_(rules) {}

  Entries run(std::string_view text) && {
    reserve(text);
    for (int32_t number = 1; !text.empty(); ++number) {
      line_ = trimmed(take_line(text));
      is_padded_ = text.size() >= 8;
      const auto starts_line = [&](const std::string& mark) { return line_.starts_with(mark); };
      if (number <= rules_.header_lines || line_.empty()) continue;
      if (std::ranges::any_of(rules_.comment_marks, starts_line)) continue;
      out_.lines.push_back(number);
      read_entry();
      out_.phone_starts.push_back(std::ssize(out_.phones));
    }
    out_.spellings = std::move(spellings_.all);
    return std::move(out_);
  }

 private:
  void reserve(std::string_view text) {
    const size_t rows = count_lines(text) + 2;
    for (auto* column : {&out_.words, &out_.outputs, &out_.lines}) column->reserve(rows);
    for (auto* column : {&out_.texts.starts, &out_.phone_starts}) column->reserve(rows);
    out_.probabilities.reserve(rows);
    out_.texts.bytes.reserve(text.size());
    out_.phones.reserve(text.size() / 2);
  }

  void read_entry() {
    auto whole = line_;
    const auto word = next();  // nothing if its quote is never closed, as in CMUdict's 'EM
    out_.words.push_back(out_.texts.add(word.empty() ? take_raw_field(whole) : unquoted(word)));
    out_.outputs.push_back(-1);
    out_.probabilities.push_back(1);
    auto field = next();
    if (const auto symbol = unquoted(field); symbol.starts_with('[') && symbol.ends_with(']')) {
      out_.outputs.back() = out_.texts.add(symbol.substr(1, symbol.size() - 2));
      field = next();
    }
    if (has_decimal_comma(unquoted(field))) return fail("comma", field);
    if (const auto probability = number_in(unquoted(field))) {
      if (!(*probability > 0 && *probability <= 1)) return fail("probability", field);
      out_.probabilities.back() = *probability;
      field = next();
    }
    for (; !field.empty(); field = next()) {
      out_.phones.push_back(is_padded_ ? spellings_.padded_id(field) : spellings_.id(field));
    }
  }

  void fail(const char* kind, std::string_view token) {
    out_.faults.push_back({static_cast<int32_t>(out_.lines.size() - 1), kind, std::string(token)});
  }

  std::string_view next() {
    bool unclosed = false;
    const auto field = rules_.raw ? take_raw_field(line_) : take_field(line_, unclosed);
    if (!unclosed) return field;
    fail("quote", field);
    return {};
  }

  // The result lasts until the next call.
  std::string_view unquoted(std::string_view field) {
    return rules_.raw ? field : visemic::unquoted(field, name_);
  }

  const DictionaryRules& rules_;
  Entries out_;
  Spellings spellings_;
  std::string_view line_;
  std::string name_;
  bool is_padded_ = false;
};

}  // namespace

Entries read_entries(std::string_view text, const DictionaryRules& rules) {
  return Reader(rules).run(text);
}

}  // namespace visemic::labels
