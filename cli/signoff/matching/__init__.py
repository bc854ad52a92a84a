"""Matchers, for rules and expectations alike. Each gives yes, no, or cannot be evaluated."""
