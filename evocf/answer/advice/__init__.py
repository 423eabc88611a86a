"""Advice as users get it: its tables, its letter, its picture and its file."""
