"""Measuring the checks: how many one-bit faults in the design do they catch?"""
