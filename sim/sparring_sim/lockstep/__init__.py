"""Predicting outputs, and comparing them with what the RTL showed."""
