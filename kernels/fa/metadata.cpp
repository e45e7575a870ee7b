#include "kernels/fa/metadata.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "kernels/fa/tensors.h"

namespace npusim::fa {
namespace {

enum HeaderWord : std::uint8_t { section_count, splits_keys, block_rows, block_keys };

bool has_merges(const Sections& sections) {
  return std::any_of(sections.begin(), sections.end(), [](const Section& section) { return !section.merges.empty(); });
}

void check_header_word(const Metadata& metadata, HeaderWord word, const char* meaning, std::int64_t low,
                       std::int64_t high) {
  if (metadata[word] >= low && metadata[word] <= high) return;
  throw InputError(
      fmt::format("metadata word {}, {}, is {}; expected {} to {}. The file must hold raw little-endian "
                  "int32 words",
                  static_cast<int>(word), meaning, metadata[word], low, high));
}

template <class Record>
std::vector<Record> read_records(const Metadata& metadata, std::int64_t first, std::int64_t count) {
  std::vector<Record> records;
  std::size_t used = 0;
  for (std::int64_t at = first; at < first + count * record_words; at += record_words) {
    bool is_idle = true;
    records.push_back(Record::read([&](std::int64_t word) {
      if (metadata[at + word] < 0) {
        throw InputError(
            fmt::format("metadata word {} is {}; no word may be negative", at + word, metadata[at + word]));
      }
      is_idle &= metadata[at + word] == 0;
      return metadata[at + word];
    }));
    if (!is_idle) used = records.size();
  }
  records.resize(used);
  return records;
}

}  // namespace

Metadata encode(const Sections& sections, BlockSize size, const RecordLayout& layout) {
  Metadata metadata(layout.words());
  const auto write = [&](std::int64_t at, std::initializer_list<std::int64_t> words) {
    std::copy(words.begin(), words.end(), metadata.begin() + at);
  };
  write(0, {layout.sections, has_merges(sections) ? 1 : 0, size.rows, size.keys});
  for (std::int64_t section = 0; section < layout.sections; ++section) {
    for (std::int64_t core = 0; const auto& [begin, end, first_slot] : sections[section].shares) {
      write(layout.share_at(section, core++),
            {begin.head, begin.row_block, begin.key_block, end.head, end.row_block, end.key_block, first_slot});
    }
    for (std::int64_t core = 0; const Merge& merge : sections[section].merges) {
      write(layout.merge_at(section, core++),
            {merge.head, merge.row_block, merge.first_slot, merge.parts, merge.first_row, merge.rows});
    }
  }
  return metadata;
}

std::optional<Metadata> supplied_metadata(const Problem& problem) {
  const Settings& params = problem.params;
  const auto supplied = problem.inputs.find("metadata");
  if (supplied == problem.inputs.end()) {
    if (!params.has("metadata_dtype") && !params.has("metadata_format") && !params.has("metadata_shape")) return {};
    throw InputError(
        "metadata is declared but not present; supply it with --input metadata=FILE, or leave out the "
        "metadata_ parameters to have it made");
  }
  const auto require_declared = [&](const char* key, const char* what, const char* wanted) {
    if (!params.has(key) || params.word(key) == wanted) return;
    throw InputError(fmt::format("metadata has {} {}; expected {}", what, params.word(key), wanted));
  };
  require_declared("metadata_dtype", "type", "int32");
  Metadata metadata = words_of("metadata", supplied->second);
  require_declared("metadata_format", "format", "nd");
  const Shape shape = params.has("metadata_shape") ? params.shape("metadata_shape") : Shape{std::ssize(metadata)};
  if (shape.size() != 1) {
    throw InputError(
        fmt::format("metadata has shape {}, of rank {}; expected rank 1", shape_text(shape), shape.size()));
  }
  if (shape[0] == 0) throw InputError("metadata is empty; its length must be positive");
  if (shape[0] != std::ssize(metadata)) {
    throw InputError(fmt::format("metadata is declared with {} words, but its file has {}", shape[0], metadata.size()));
  }
  return metadata;
}

BlockSize block_size_of(const Metadata& metadata) {
  if (std::ssize(metadata) < record_words) {
    throw InputError(fmt::format("metadata has {} words, too few for its header of {}", metadata.size(), record_words));
  }
  check_header_word(metadata, section_count, "the number of sections", 1, 1 << 24);
  check_header_word(metadata, splits_keys, "whether keys are split", 0, 1);
  check_header_word(metadata, block_rows, "the rows of a block", 1, max_block_side);
  check_header_word(metadata, block_keys, "the keys of a block", 1, max_block_side);
  return {metadata[block_rows], metadata[block_keys]};
}

Sections decode(const Metadata& metadata, std::int64_t blocks) {
  const RecordLayout layout{metadata[section_count], blocks};
  if (std::ssize(metadata) < layout.words()) {
    throw InputError(fmt::format("metadata has {} words, but {} section(s) of {} cube and {} vector records need {}",
                                 metadata.size(), layout.sections, layout.shares(), layout.merges(), layout.words()));
  }
  Sections sections;
  for (std::int64_t section = 0; section < layout.sections; ++section) {
    sections.push_back({read_records<Share>(metadata, layout.share_at(section, 0), layout.shares()),
                        read_records<Merge>(metadata, layout.merge_at(section, 0), layout.merges())});
  }
  if (has_merges(sections) && metadata[splits_keys] == 0) {
    throw InputError("metadata has merge records, but word 1 of its header says that no keys are split");
  }
  return sections;
}

}  // namespace npusim::fa
