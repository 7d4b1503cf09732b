"""Module `shop` alone."""

from sparring_sim.games.shop.adapter import ShopGame

GAME = ShopGame()
