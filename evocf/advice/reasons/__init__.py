"""Why a row misses its target: the features that most keep it from records that reach it."""
