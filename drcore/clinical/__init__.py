"""Grades, identity, visits and referral policy: pure functions with no I/O."""
