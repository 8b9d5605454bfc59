"""ComputationGraph and its vertices."""

LIMITS = {}

UNCHECKED = {}

ELSEWHERE = {}

REMARKS = {}
