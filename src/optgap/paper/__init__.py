"""The paper's three studies, its claims, and where a run departs from its protocol."""
