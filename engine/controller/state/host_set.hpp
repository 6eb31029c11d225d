#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>

namespace nodesmith::controller {

// A set of hosts, by Host::id(), to which several owners add. It holds a host while any of them does.
class HostSet {
 public:
  // One owner's hosts. They leave the set when it is destroyed, which must be before the set is.
  class Share {
   public:
    explicit Share(HostSet& set) : set_(set) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { assign({}); }

    void assign(std::set<std::string> hosts) {
      if (hosts == hosts_) return;
      for (const std::string& id : std::exchange(hosts_, std::move(hosts)))
        set_.all_.erase(set_.all_.find(id));
      set_.all_.insert(hosts_.begin(), hosts_.end());
      set_.on_change_();
    }
    [[nodiscard]] const std::set<std::string>& hosts() const { return hosts_; }

   private:
    HostSet& set_;
    std::set<std::string> hosts_;
  };

  explicit HostSet(std::function<void()> on_change) : on_change_(std::move(on_change)) {}

  [[nodiscard]] bool contains(const std::string& id) const { return all_.contains(id); }
  [[nodiscard]] bool empty() const { return all_.empty(); }
  // A host comes once for each of its owners.
  [[nodiscard]] auto begin() const { return all_.begin(); }
  [[nodiscard]] auto end() const { return all_.end(); }

 private:
  std::multiset<std::string> all_;
  std::function<void()> on_change_;
};

}  // namespace nodesmith::controller
