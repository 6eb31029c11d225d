"""The wording that `remarks` uses."""

from nodesmith._views.wording import figure, hourly

__all__ = ["figure", "hourly"]
