#include "document/notices.hpp"

#include <functional>
#include <iterator>
#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {

bool Notices::ByObject::operator()(const Notice& a, const Notice& b) const {
  return std::tie(a.location.object, a.location.field, a.text, a.location.file) <
         std::tie(b.location.object, b.location.field, b.text, b.location.file);
}

void Notices::warn(std::string_view topic, SourceLocation location, std::string text) {
  add(topic, {Notice::Severity::kWarning, std::move(location), std::move(text)});
}

void Notices::assume(std::string_view topic, SourceLocation location, std::string text) {
  add(topic, {Notice::Severity::kAssumption, std::move(location), std::move(text)});
}

void Notices::add(std::string_view topic, Notice notice) {
  constexpr std::size_t kMostShown = 5;
  Topic& entry = topics_[std::string(topic)];
  if (!entry.seen.insert(std::hash<std::string>{}(describe(notice.location, notice.text))).second) return;
  entry.shown.insert(std::move(notice));
  if (entry.shown.size() > kMostShown) entry.shown.erase(std::prev(entry.shown.end()));
}

std::vector<Notice> Notices::list() const {
  std::vector<Notice> all;
  for (const auto& [name, topic] : topics_) {
    all.insert(all.end(), topic.shown.begin(), topic.shown.end());
    if (const std::size_t rest = topic.seen.size() - topic.shown.size(); rest > 0) {
      all.push_back({all.back().kind, {}, concat("and ", rest, " more ", name)});
    }
  }
  return all;
}

}  // namespace nodesmith
