#include "store/squeezer.h"

#include <zstd.h>

namespace runmeter {
namespace {

template <class T>
using Owned = std::unique_ptr<T, size_t (*)(T*)>;

size_t checked(size_t size) {
  if (ZSTD_isError(size) != 0) throw StorageError(std::string("stored data is damaged: ") + ZSTD_getErrorName(size));
  return size;
}

}  // namespace

struct Squeezer::Dictionaries {
  Owned<ZSTD_CDict> compressing;
  Owned<ZSTD_DDict> decompressing;
};

Squeezer::Squeezer(Database& database, std::string (*make_dictionary)()) {
  std::string text;
  const auto read = [&](Columns& row) { text = row.text(); };
  while (database.run("SELECT value FROM settings WHERE name = 'dictionary'", {}, read) == 0)
    database.run("INSERT INTO settings VALUES ('dictionary', $1) ON CONFLICT DO NOTHING", {Bytes{make_dictionary()}});
  dictionaries_ =
      std::make_shared<Dictionaries>(Owned<ZSTD_CDict>(ZSTD_createCDict(text.data(), text.size(), 3), ZSTD_freeCDict),
                                     Owned<ZSTD_DDict>(ZSTD_createDDict(text.data(), text.size()), ZSTD_freeDDict));
}

std::string Squeezer::squeeze(std::string_view bytes) const {
  thread_local const Owned<ZSTD_CCtx> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string squeezed(ZSTD_compressBound(bytes.size()), '\0');
  squeezed.resize(checked(ZSTD_compress_usingCDict(context.get(), squeezed.data(), squeezed.size(), bytes.data(),
                                                   bytes.size(), dictionaries_->compressing.get())));
  return squeezed;
}

std::string Squeezer::restore(std::string_view squeezed) const {
  if (squeezed.empty()) return {};
  thread_local const Owned<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string bytes(checked(ZSTD_getFrameContentSize(squeezed.data(), squeezed.size())), '\0');
  checked(ZSTD_decompress_usingDDict(context.get(), bytes.data(), bytes.size(), squeezed.data(), squeezed.size(),
                                     dictionaries_->decompressing.get()));
  return bytes;
}

}  // namespace runmeter
