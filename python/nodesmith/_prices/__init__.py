"""Refreshing a region's prices from its cloud, into the cache that the engine's loader reads."""

from nodesmith._prices.records import Price, PriceError, RegionPrices
from nodesmith._prices.update import update_prices

__all__ = ["Price", "PriceError", "RegionPrices", "update_prices"]
