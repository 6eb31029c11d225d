#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "providers/aws/api/client.hpp"

namespace nodesmith::aws {

struct AccountCatalog {
  Catalog catalog;
  std::vector<std::string> warnings;  // Prices that could not be had, so that embedded ones stand in.
};

// The account's types and prices with the default NodeClass, in `zones` or else in all of the region's
// availability zones. It connects the client.
void fetch_account_catalog(AwsClient& client, Time now, std::vector<std::string> zones,
                           std::function<void(const Outcome&, AccountCatalog)> done);

}  // namespace nodesmith::aws
