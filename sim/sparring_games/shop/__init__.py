"""Module `shop` alone."""

from sparring_games.shop.adapter import ShopNotation

GAME = ShopNotation()
