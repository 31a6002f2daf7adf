#include "library/archive.hpp"

#include <type_traits>
#include <unordered_map>

#include "cinch/error.hpp"

namespace cinch {
namespace {

constexpr std::string_view kHeader = "cinch " CINCH_VERSION "\n";

template <class T, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<T>, Wanted>;

// What is written and read of each type that is not plain bytes.
void members(auto& archive, Is<Expression> auto& value) { archive(value.terms, value.constant); }
void members(auto& archive, Is<Condition::Comparison> auto& value) {
  archive(value.excess, value.strict);
}
void members(auto& archive, Is<Condition> auto& value) {
  archive(value.any, value.comparisons, value.parts);
}
void members(auto& archive, Is<SideRow> auto& value) { archive(value.terms, value.limit); }
void members(auto& archive, Is<Case> auto& value) {
  archive(value.box.outer, value.box.inner, value.clauses);
}
void members(auto& archive, Is<Subproblem> auto& value) {
  archive(value.source, value.clauses, value.ranges, value.rows, value.cuts);
}
void members(auto& archive, Is<Remainder> auto& value) {
  archive(value.layer_sizes, value.subproblems);
}

class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  std::string take() && { return std::move(bytes_); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else {
      members(*this, value);
    }
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }
  /// A case is written where it is first used.
  void put(const std::shared_ptr<Case>& source) {
    const auto [entry, added] = cases_.try_emplace(source.get(), cases_.size());
    put(entry->second);
    if (added) put(*source);
  }

  std::string bytes_{kHeader};
  std::unordered_map<const Case*, std::size_t> cases_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {
    if (!bytes_.starts_with(kHeader))
      throw Error("the data was not written by Cinch " CINCH_VERSION);
    bytes_.remove_prefix(kHeader.size());
  }

  void operator()(auto&... values) { (get(values), ...); }

  template <class T>
  T whole() && {
    T value;
    get(value);
    require(bytes_.empty());
    return value;
  }

 private:
  static void require(bool condition) {
    if (!condition) throw Error("the data is damaged or cut short");
  }

  /// One that is at most `limit`.
  std::size_t number(std::size_t limit) {
    std::size_t value = 0;
    get(value);
    require(value <= limit);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      require(bytes_.size() >= sizeof(T));
      bytes_.copy(reinterpret_cast<char*>(&value), sizeof(T));
      bytes_.remove_prefix(sizeof(T));
    } else {
      members(*this, value);
    }
  }
  template <class T>
  void get(std::vector<T>& values) {
    values.resize(number(bytes_.size()));
    for (T& value : values) get(value);
  }
  void get(std::shared_ptr<Case>& source) {
    const std::size_t index = number(cases_.size());
    if (index == cases_.size()) get(*cases_.emplace_back(std::make_shared<Case>()));
    source = cases_[index];
  }

  std::string_view bytes_;
  std::vector<std::shared_ptr<Case>> cases_;
};

std::string packed(const auto& value) {
  Writer writer;
  writer(value);
  return std::move(writer).take();
}

}  // namespace

std::string pack(const Condition& condition) { return packed(condition); }
std::string pack(const Remainder& remainder) { return packed(remainder); }

Condition unpack_condition(std::string_view bytes) { return Reader(bytes).whole<Condition>(); }

Remainder unpack_remainder(std::string_view bytes, const Query& query) {
  auto remainder = Reader(bytes).whole<Remainder>();
  for (const Subproblem& subproblem : remainder.subproblems) subproblem.source->ball = query.ball;
  return remainder;
}

}  // namespace cinch
