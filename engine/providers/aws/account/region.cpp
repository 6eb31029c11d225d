#include "providers/aws/account/region.hpp"

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "providers/aws/account/types.hpp"

namespace nodesmith::aws {
namespace {

AwsCall product_query(const std::string& region, const std::string& family) {
  const Pairs terms{{"regionCode", region},       {"serviceCode", "AmazonEC2"}, {"preInstalledSw", "NA"},
                    {"operatingSystem", "Linux"}, {"capacitystatus", "Used"},   {"marketoption", "OnDemand"},
                    {"tenancy", "Shared"},        {"productFamily", family}};
  std::vector<std::string> filters;
  for (const auto& [field, value] : terms) {
    filters.push_back(json_object(
        {{"Type", json_string("TERM_MATCH")}, {"Field", json_string(field)}, {"Value", json_string(value)}}));
  }
  return {
      Service::kPricing,
      "GetProducts",
      {{"ServiceCode", json_string("AmazonEC2")}, {"Filters", json_list(filters)}, {"MaxResults", "100"}}};
}

void read_product(Field text, std::string_view currency, std::map<std::string, double>& prices) {
  const Document product = read_json(std::string(text.text()));
  const std::string type = text_of(product.root()["product"]["attributes"]["instanceType"]);
  for (const Field term : product.root()["terms"]["OnDemand"].entries()) {
    for (const Field dimension : term["priceDimensions"].entries()) {
      const Field price = dimension["pricePerUnit"][currency];
      if (price && price.number() > 0) prices[type] = price.number();
    }
  }
}

std::string_view currency_of(std::string_view region) { return region.starts_with("cn-") ? "CNY" : "USD"; }

Error nothing_listed(std::string action) { return {std::move(action), "", "the reply lists nothing"}; }

}  // namespace

Region::Region(AwsClient& client) : client_(client), embedded_(cloud().prices(client.region())) {}

void Region::refresh_types(const Completion& done) {
  auto types = std::make_shared<std::vector<TypeFacts>>();
  auto offered = std::make_shared<std::set<Sale>>();
  Join both([=, this](const Outcome& error) {
    if (error) return done(error);
    if (types->empty()) return done(nothing_listed("ec2:DescribeInstanceTypes"));
    if (offered->empty()) return done(nothing_listed("ec2:DescribeInstanceTypeOfferings"));
    std::ranges::sort(*types, {}, &TypeFacts::name);
    types_ = std::move(*types);
    offered_ = std::move(*offered);
    ++version_;
    done(std::nullopt);
  });
  client_.send(
      {Service::kEc2, "DescribeInstanceTypes", {{"MaxResults", "100"}}},
      [types](Field page) {
        for (const Field item : page["instanceTypeSet"].items()) {
          if (auto type = read_type_facts(item)) types->push_back(std::move(*type));
        }
      },
      both.part());
  client_.send(
      {Service::kEc2,
       "DescribeInstanceTypeOfferings",
       {{"LocationType", "availability-zone"}, {"MaxResults", "1000"}}},
      [offered](Field page) {
        for (const Field item : page["instanceTypeOfferingSet"].items())
          offered->emplace(item["instanceType"].text(), item["location"].text());
      },
      both.part());
}

void Region::refresh_on_demand_prices(const Completion& done) {
  auto prices = std::make_shared<Prices>();
  Join both([=, this](const Outcome& error) {
    if (error || prices->empty()) return done(error ? error : nothing_listed("pricing:GetProducts"));
    prices->merge(on_demand_);
    on_demand_ = std::move(*prices);
    ++version_;
    done(std::nullopt);
  });
  const Reader read = [prices, currency = currency_of(client_.region())](Field page) {
    for (const Field text : page["PriceList"].items()) read_product(text, currency, *prices);
  };
  client_.send(product_query(client_.region(), "Compute Instance"), read, both.part());
  client_.send(product_query(client_.region(), "Compute Instance (bare metal)"), read, both.part());
}

void Region::refresh_spot_prices(Time now, const Completion& done) {
  using Quotes = std::map<Sale, std::pair<Time, double>>;
  client_.fetch<Quotes>(
      {Service::kEc2,
       "DescribeSpotPriceHistory",
       {{"StartTime", format_time(now)},
        {"ProductDescription.1", "Linux/UNIX"},
        {"ProductDescription.2", "Linux/UNIX (Amazon VPC)"},
        {"MaxResults", "1000"}}},
      [](Field page, Quotes& quotes) {
        for (const Field item : page["spotPriceHistorySet"].items()) {
          const Time time = parse_time(item["timestamp"].text_or("")).value_or(Time());
          const double price = item["spotPrice"].number();
          auto& newest = quotes[{text_of(item["instanceType"]), text_of(item["availabilityZone"])}];
          if (time >= newest.first) newest = {time, price};
        }
      },
      [this, done](const Outcome& error, const Quotes& quotes) {
        if (error || quotes.empty())
          return done(error ? error : nothing_listed("ec2:DescribeSpotPriceHistory"));
        for (const auto& [sale, quote] : quotes) {
          if (quote.second > 0) spot_[sale] = quote.second;
        }
        ++version_;
        done(std::nullopt);
      });
}

const TypeFacts* Region::type(const std::string& name) const {
  const auto at = std::ranges::lower_bound(types_, name, {}, &TypeFacts::name);
  return at != types_.end() && at->name == name ? &*at : nullptr;
}

ZoneListing Region::listing(const std::string& type, const std::string& zone) const {
  const Sale sale(type, zone);
  ZoneListing listing{.offered = offered_.contains(sale)};
  const TypePrices embedded = embedded_.types.get(type);
  if (const auto price = on_demand_.find(type); price != on_demand_.end()) {
    listing.on_demand_price = price->second;
  } else if (on_demand_.empty() || currency_of(client_.region()) == "USD") {
    listing.on_demand_price = embedded.on_demand;
    listing.on_demand_is_estimate = embedded.on_demand_is_estimate;
  }
  const auto quote = spot_.find(sale);
  const bool is_sold_as_spot = spot_.empty() || quote != spot_.end();
  if (is_sold_as_spot && !estimates_spot_prices()) {
    listing.spot_price = quote->second;
  } else if (is_sold_as_spot && listing.on_demand_price) {
    const double share = embedded.spot && embedded.on_demand ? *embedded.spot / *embedded.on_demand : 1;
    listing.spot_price = *listing.on_demand_price * share;
  }
  return listing;
}

// Spot prices in yuan cannot be weighed against the embedded dollars.
bool Region::estimates_spot_prices() const {
  return spot_.empty() || (has_stand_in_prices() && currency_of(client_.region()) != "USD");
}

std::string Region::price_note() const {
  const std::string& region = client_.region();
  if (has_stand_in_prices() && estimates_spot_prices()) return embedded_.note;
  return concat(on_demand_.empty()
                    ? concat("on-demand prices are the embedded ones, of ",
                             embedded_.is_stand_in ? cloud().default_region : region)
                    : concat(currency_of(region), " for Linux in ", region, ", from the AWS price list"),
                spot_.empty() ? "; spot prices are estimates, from recorded savings"
                              : concat("; spot prices are the account's, in ", region));
}

}  // namespace nodesmith::aws
