"""Convolution, pooling and normalization."""

LIMITS = {}

UNCHECKED = {}

ELSEWHERE = {}

REMARKS = {}
