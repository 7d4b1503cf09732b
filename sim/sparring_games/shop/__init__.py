"""Module `shop` alone."""

from sparring_games.shop.adapter import ShopGame

GAME = ShopGame()
