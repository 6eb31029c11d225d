#include "solver/compile/launch_sites.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "solver/compile/labelling.hpp"

namespace nodesmith::solver {
namespace {

constexpr double kMostCombinations = 4096;

// For each key of the vocabulary, the ids that a node may take, the default first.
using Choices = std::vector<std::vector<Index>>;

// Lists the sites of one pool.
class PoolSites {
 public:
  PoolSites(Compiled& compiled, Index pool, CatalogIndex& index, const NodeConstraintSets& constraints,
            Listings& out)
      : compiled_(compiled), pool_index_(pool), index_(index), constraints_(constraints), out_(out) {}

  void add_all() {
    const std::vector<Index> group_of_type = group_types();
    const std::size_t kinds = index_.kinds().size();
    std::vector<std::optional<std::vector<Index>>> sites_of(group_count_ * kinds);
    const std::size_t types = group_of_type.size();
    std::vector<bool> listed;  // By site and type.
    for (const auto& [price, type, kind] : index_.listings()) {
      if (group_of_type[type] == kNone) continue;
      auto& sites = sites_of[(group_of_type[type] * kinds) + kind];
      if (!sites) {
        sites = sites_for(type, index_.kinds()[kind]);
        listed.resize(identities_.size() * types);
      }
      for (const Index own : *sites) {
        if (listed[(own * types) + type]) continue;
        listed[(own * types) + type] = true;
        out_.of_site[first_site_ + own].push_back({type, price});
      }
    }
  }

 private:
  [[nodiscard]] bool offerings_decide(std::string_view key) const {
    return std::ranges::binary_search(index_.offering_keys(), key);
  }

  // Every key that can rule out an offering or tell sites apart.
  [[nodiscard]] std::vector<std::string_view> keys_in_play() const {
    std::vector<std::string_view> keys = index_.offering_keys();
    for (const auto& [key, values] : pool_.requirements) keys.emplace_back(key);
    for (Index key = 0; key < vocabulary_.size(); ++key) keys.emplace_back(vocabulary_.name_of(key));
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return keys;
  }

  // By type. First-fit keeps Karpenter's choice, which is made among all types.
  [[nodiscard]] std::vector<Specialties> find_specialties() const {
    std::vector<Specialties> specialties(pool_.catalog->types.size());
    if (compiled_.options.strategy == Strategy::kFirstFit || compiled_.is_in_full) return specialties;
    for (const Index type : index_.special_types())
      specialties[type] = unnamed_specialties(pool_.catalog->types[type], pool_.requirements);
    return specialties;
  }

  // Each deprecated topology key, with the stable key whose value a new node repeats under it.
  [[nodiscard]] std::vector<std::pair<Index, Index>> find_aliases() const {
    std::vector<std::pair<Index, Index>> aliases;
    for (Index key = 0; key < vocabulary_.size(); ++key) {
      if (vocabulary_.is_alias(key))
        aliases.emplace_back(key, vocabulary_.key_named(stable_key(vocabulary_.name_of(key))));
    }
    return aliases;
  }

  // Numbers the types so that two of one number lead to the same sites. None: the pool rules the type out.
  std::vector<Index> group_types() {
    std::vector<Index> groups(specialties_.begin(), specialties_.end());
    if (compiled_.devices) {
      Interner<std::pair<Index, Index>> finer;
      for (Index type = 0; type < groups.size(); ++type)
        groups[type] = finer.intern({groups[type], compiled_.layout_of(pool_, type)});
    }
    if (!groups.empty()) group_count_ = std::ranges::max(groups) + 1;
    for (const std::string_view key : keys_) {
      const CatalogIndex::Column& column = index_.column(key);
      if (column.distinct.size() <= 1) continue;
      const std::vector<Index> codes = codes_for(key, column);
      if (std::ranges::count(codes, codes.front()) == std::ssize(codes) && codes.front() != kNone) continue;
      Interner<std::pair<Index, Index>> finer;
      std::pair<Index, Index> last{kNone, kNone};  // Neighbours are mostly alike.
      Index last_group = kNone;
      for (Index type = 0; type < groups.size(); ++type) {
        const Index code = codes[column.of_type[type]];
        if (code == kNone) groups[type] = kNone;
        if (groups[type] == kNone) continue;
        if (const std::pair both(groups[type], code); both != last) last_group = finer.intern(last = both);
        groups[type] = last_group;
      }
      group_count_ = finer.size();
    }
    return groups;
  }

  // For each thing that types say of the key, a code that is equal where it makes no difference.
  std::vector<Index> codes_for(std::string_view name, const CatalogIndex::Column& column) {
    const Index key = vocabulary_.key_named(name);
    const ValueSet* of_pool = pool_.requirements.find(name);
    const bool meets_offerings = offerings_decide(name);
    const auto own_codes = static_cast<Index>(column.distinct.size());
    std::vector<Index> codes;
    for (const ValueSet* values : column.distinct) {
      const bool is_settled = values != nullptr && !meets_offerings;
      if (values != nullptr && of_pool != nullptr && !values->overlaps(*of_pool)) {
        codes.push_back(kNone);
      } else if (is_settled && key == kNone) {
        codes.push_back(own_codes);
      } else if (is_settled && values->is_finite() && values->listed().size() == 1) {
        codes.push_back(own_codes + vocabulary_.id_of(key, values->listed().front()));
      } else {
        codes.push_back(static_cast<Index>(codes.size()));
      }
    }
    return codes;
  }

  // The sites are numbered from first_site_.
  std::vector<Index> sites_for(Index type_index, const CatalogIndex::OfferingKind& kind) {
    const InstanceType& type = pool_.catalog->types[type_index];
    // A reservation is paid for already.
    const Specialties specialties = kind.reservation.empty() ? specialties_[type_index] : Specialties{0};
    const Index layout = compiled_.layout_of(pool_, type_index);
    Choices choices(vocabulary_.size());
    std::vector<Index> open_keys;
    double combinations = 1;
    for (const std::string_view name : keys_) {
      const ValueSet values = possible_values(name, pool_, type, *kind.labels, offerings_decide(name));
      if (values.is_empty()) return {};
      const Index key = vocabulary_.key_named(name);
      if (key == kNone) continue;
      choices[key] = ids_within(key, values);
      combinations *= static_cast<double>(choices[key].size());
      if (!values.is_finite() && vocabulary_.is_topology(key)) open_keys.push_back(key);
    }
    for (const auto& [alias, key] : aliases_) {
      if (std::ranges::count(open_keys, key) > 0) open_keys.push_back(alias);
    }

    std::vector<Index> sites;
    const auto add_site = [&](std::vector<Index> values) {
      for (const auto& [alias, key] : aliases_) {
        if (values[key] != Vocabulary::kAbsent)
          values[alias] = vocabulary_.id_of(alias, vocabulary_.sample(key, values[key]));
      }
      sites.push_back(identities_.intern({values, open_keys, kind.reservation, specialties, layout}));
      const SiteIndex site(first_site_ + sites.back());
      if (site == compiled_.nodes.sites.size()) {
        compiled_.nodes.sites.push_back({.pool = pool_index_,
                                         .values = values,
                                         .taints = &pool_.taints,
                                         .layout = layout,
                                         .reservation = std::string(kind.reservation),
                                         .specialties = specialties,
                                         .sample = &type,
                                         .open_keys = open_keys});
        out_.of_site.emplace_back();
      }
      std::vector<const Requirements*>& offerings = compiled_.nodes.sites[site].offering_labels;
      if (std::ranges::count(offerings, kind.labels) == 0) offerings.push_back(kind.labels);
    };
    if (combinations <= kMostCombinations) {
      for_each_combination(choices, add_site);
      return sites;
    }
    compiled_.nodes.sites_are_a_sample = true;
    if (selections_.empty()) selections_ = constraints_.selections();
    for (const Requirements& selection : selections_)
      for_each_combination(narrowed(choices, selection), add_site);
    return sites;
  }

  std::vector<Index> ids_within(Index key, const ValueSet& values) {
    std::vector<Index> ids;
    if (values.allows_absent()) ids.push_back(Vocabulary::kAbsent);
    const std::string* usual = pool_.catalog->default_labels.find(vocabulary_.name_of(key));
    if (usual != nullptr && values.allows(*usual)) ids.push_back(vocabulary_.id_of(key, *usual));
    for (const std::string& value : vocabulary_.representatives(key, values))
      ids.push_back(vocabulary_.id_of(key, value));
    std::vector<bool> seen(vocabulary_.id_count(key));
    std::erase_if(ids, [&](Index id) {
      const bool repeated = seen[id];
      seen[id] = true;
      return repeated;
    });
    return ids;
  }

  // What the selection allows: all such ids of a topology key, and the first of any other.
  [[nodiscard]] Choices narrowed(Choices choices, const Requirements& selection) const {
    for (Index key = 0; key < choices.size(); ++key) {
      if (const ValueSet* wanted = selection.find(vocabulary_.name_of(key))) {
        std::erase_if(choices[key], [&](Index id) {
          return id == Vocabulary::kAbsent ? !wanted->allows_absent()
                                           : !wanted->allows(vocabulary_.sample(key, id));
        });
      }
      if (!vocabulary_.is_topology(key) && choices[key].size() > 1) choices[key] = {choices[key].front()};
    }
    return choices;
  }

  static void for_each_combination(const Choices& choices, const auto& visit) {
    if (std::ranges::any_of(choices, [](const auto& ids) { return ids.empty(); })) return;
    std::vector<std::size_t> digits(choices.size());
    std::vector<Index> values(choices.size());
    std::size_t carry = 0;
    do {
      for (std::size_t key = 0; key < choices.size(); ++key) values[key] = choices[key][digits[key]];
      visit(values);
      for (carry = 0; carry < choices.size() && ++digits[carry] == choices[carry].size(); ++carry)
        digits[carry] = 0;
    } while (carry < choices.size());
  }

  Compiled& compiled_;
  Vocabulary& vocabulary_ = compiled_.vocabulary;
  Index pool_index_;
  const NodePool& pool_ = compiled_.pool(pool_index_);
  CatalogIndex& index_;
  const NodeConstraintSets& constraints_;
  std::vector<Requirements> selections_;  // Of those, once they are needed.
  Listings& out_;
  SiteIndex first_site_ = compiled_.nodes.sites.next_index();
  std::vector<std::string_view> keys_ = keys_in_play();
  std::vector<Specialties> specialties_ = find_specialties();
  std::vector<std::pair<Index, Index>> aliases_ = find_aliases();
  std::size_t group_count_ = 1;
  Interner<std::tuple<std::vector<Index>, std::vector<Index>, std::string_view, Specialties, Index>>
      identities_;
};

}  // namespace

Listings add_launch_sites(Compiled& compiled, const NodeConstraintSets& constraints, CatalogMemo& memo) {
  Listings listings;
  for (Index pool = 0; pool < compiled.problem->pools.size(); ++pool) {
    CatalogIndex& index = memo.index_of(compiled.pool(pool).catalog);
    PoolSites(compiled, pool, index, constraints, listings).add_all();
    for (const auto& [id, count] : index.reservations()) {
      listings.reservations[id] = std::min(count, listings.reservations.get(id, count));
    }
  }
  return listings;
}

}  // namespace nodesmith::solver
