"""Wayside: a situation centre for a city's roads and fleets."""
