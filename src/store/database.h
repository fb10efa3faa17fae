#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "store/meters.h"

namespace runmeter {

struct StorageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Bytes {
  std::string_view bytes;
};

/// A statement's parameter. It does not own its text.
struct Value {
  Value() = default;
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  Value(T number) : held(static_cast<int64_t>(number)) {}
  Value(const std::string& text) : held(std::string_view(text)) {}
  Value(std::string_view text) : held(text) {}
  Value(Bytes bytes) : held(bytes) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

  std::variant<std::monostate, int64_t, std::string_view, Bytes> held;
};

inline Value unless_empty(const std::string& text) { return text.empty() ? Value() : Value(text); }

/// A result's row. Each call takes its next column.
class Columns {
 public:
  Columns() = default;
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;
  virtual ~Columns() = default;

  virtual std::optional<int64_t> integer_or_null() = 0;
  /// Valid until the next row.
  virtual std::string_view bytes() = 0;

  int64_t integer() { return integer_or_null().value_or(0); }
  std::string text() { return std::string(bytes()); }
  template <class Choice>
  Choice choice() {
    return static_cast<Choice>(integer());
  }
};

/// One connection, for one thread at a time. Statements keep to the SQL that SQLite and PostgreSQL share, with $1, $2
/// for parameters. Everything throws StorageError.
class Database {
 public:
  using OnRow = std::function<void(Columns&)>;

  Database() = default;
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  virtual ~Database() = default;

  /// `sql` is a literal, by whose address the prepared statement is kept. Returns the number of rows read or changed.
  virtual int64_t run(const char* sql, std::initializer_list<Value> values = {}, const OnRow& on_row = {}) = 0;
  /// Statements of the schema, in which SERIAL_KEY is the type of a primary key that counts up.
  virtual void run_script(std::string sql) = 0;

  /// One that writes is on disk once `commit` returns. One that reads sees the store as it stood at its start.
  enum class Intent : uint8_t { read, write };
  virtual void begin(Intent intent) = 0;
  virtual void commit() = 0;
  virtual void roll_back() noexcept = 0;

  /// Outside a transaction: gives some unused space back to the disk, and says whether more is left.
  virtual bool reclaim() = 0;
  [[nodiscard]] virtual int64_t size_bytes() = 0;

  /// The first column of the first row.
  std::optional<int64_t> integer(const char* sql, std::initializer_list<Value> values = {}) {
    std::optional<int64_t> found;
    run(sql, values, [&](Columns& row) { found = found ? found : row.integer_or_null(); });
    return found;
  }
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  Transaction(Database& database, Database::Intent intent) : database_(&database) { database.begin(intent); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (database_ != nullptr) database_->roll_back();
  }

  void commit() {
    database_->commit();
    database_ = nullptr;
  }

 private:
  Database* database_;
};

}  // namespace runmeter
