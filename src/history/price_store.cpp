#include "history/price_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "base/format.h"
#include "history/recording_writer.h"
#include "prices/built_in.h"

namespace runmeter {
namespace {

std::string path_in(const std::string& home) { return home + "/prices"; }

tl::unexpected<Error> fail_in(const std::string& home, const Error& error) {
  return fail(format("{}: {}; delete it, then update or import the prices again", path_in(home), error.message));
}

}  // namespace

Result<PriceStore> PriceStore::open(const std::string& home) {
  PriceStore store;
  const auto file = MappedFile::open(path_in(home));
  if (!file)
    return file.error().code == ENOENT || file.error().code == ENOTDIR ? Result<PriceStore>(store) : fail(file.error());
  const auto catalogue = Catalogue::open(file->bytes());
  if (!catalogue) return fail_in(home, catalogue.error());
  store.file_ = *file;
  store.stored_ = *catalogue;
  return store;
}

const Catalogue& PriceStore::catalogue() const { return stored_ ? *stored_ : built_in_catalogue(); }

Result<> change_prices(const std::string& home, PriceList list, const std::function<Result<>(PriceList&)>& change) {
  const auto turn =
      make_directory(home).and_then([&] { return File::open(path_in(home) + ".lock", O_RDWR | O_CREAT); });
  if (!turn) return fail(turn.error());
  flock(turn->descriptor(), LOCK_EX);
  const auto store = PriceStore::open(home);
  if (!store) return fail(store.error());
  if (!store->built_in()) {
    if (const auto copied = store->catalogue().copy_into(list); !copied) return fail_in(home, copied.error());
  }
  return change(list).and_then([&] { return list.encode(); }).and_then([&](const std::string& bytes) {
    return replace_file(path_in(home), bytes, true);
  });
}

}  // namespace runmeter
