"""Recurrent layers, embeddings and masks."""

LIMITS = {}

UNCHECKED = {}

ELSEWHERE = {}

REMARKS = {}
