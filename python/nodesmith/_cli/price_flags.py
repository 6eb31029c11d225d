"""The flags of `nodesmith prices`."""

import argparse


def add_price_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["update", "list", "remove"])
