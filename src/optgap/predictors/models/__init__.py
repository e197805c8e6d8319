"""Fitted models as plain arrays. They predict and are saved without the library that fit them."""
