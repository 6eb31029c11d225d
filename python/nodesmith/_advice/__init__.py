"""Advice: what a cluster costs and could cost, and which of its rules are worth how much."""
